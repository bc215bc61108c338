// A connection between two nodes, which carries one call at a time, and that call's streams.
//
// A frame is its kind, the number of a stream, a length of four bytes, big-endian, and that many
// bytes. The caller sends kCall, and the other ends with kReply or kFailure, once it has sent all
// that the streams hold. Hanging up cancels the call.
#pragma once

#include <cstdint>
#include <string>

#include "cloche/concurrency.h"
#include "libs/net/stream.h"

namespace cloche::cluster {

inline constexpr std::size_t kMaxFrameBytes = std::size_t{128} << 20;
inline constexpr std::size_t kMaxStreams = 8;

enum class Kind : std::uint8_t {
  kCall = 1,     // INTERFACE METHOD JSON, and in place of a stream's number, how many there are.
  kReply = 2,    // JSON.
  kFailure = 3,  // An api::Failure.
  kData = 4,
  kEnd = 5,      // Its sender has no more for that stream,
  kRefusal = 6,  // or takes no more of it.
  kBeat = 7,     // Says that the call goes on.
};

struct Frame {
  Kind kind = Kind::kBeat;
  std::size_t stream = 0;
  std::string bytes;
};

// Each throws kUnreachable if the connection has broken.
class Link {
 public:
  explicit Link(Fd socket) : stream_(std::move(socket)) {}

  Task<> start_tls(net::TlsSession session) { return stream_.start_tls(std::move(session)); }

  // Any number of tasks may send. A kReply or kFailure is a call's last word, until begin_call().
  Task<> send(Kind kind, std::size_t stream, std::string_view bytes);
  void begin_call() { has_answered_ = false; }

  // It can be stopped and called again.
  Task<Frame> receive();

  // Sends what a descriptor gives, and then kEnd.
  Task<> pump(int source, std::size_t stream);

  // Delivers frames to the descriptors, and returns the first that is for none. With a `patience`,
  // it throws if no frame comes for that long.
  Task<Frame> deliver(const Fds& fds, std::optional<Duration> patience);

  // Whether no frame was left half sent.
  [[nodiscard]] bool is_sound() const { return !is_sending_; }
  [[nodiscard]] bool is_quiet() const { return received_.empty() && stream_.is_quiet(); }

 private:
  Task<> send_now(Kind kind, std::size_t stream, std::string_view bytes);
  Task<> fill_to(std::size_t size);

  net::Stream stream_;
  StreamBuffer buffer_;
  std::string received_;
  Turnstile turn_{1};
  bool is_sending_ = false;
  bool has_answered_ = false;
};

}  // namespace cloche::cluster
