// The guest's end of one operation's stream.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "api/guest.pb.h"
#include "cloche/error.h"
#include "cloche/fd.h"
#include "guest/daemon/hang_ups.h"
#include "libs/frames/frames.h"

namespace cloche::guest {

using Clock = std::chrono::steady_clock;

// Every function throws kCancelled once the host has closed the stream.
class HostStream {
 public:
  explicit HostStream(Fd socket) : socket_(std::move(socket)) {}

  // Gives the stream, with its request, to the process that calls take_over() at the other end.
  void hand_over(const wire::Request& request, int socket);

  // Gives the stream to another owner in this process. To this one, the host has then gone.
  HostStream release() { return std::exchange(*this, HostStream(Fd())); }

  // Nothing if the other end sent no stream.
  static std::optional<HostStream> take_over(int socket);

  // These block. A frame is valid until the next is asked for.
  wire::Request receive_request();
  std::string_view receive_data();  // Empty at its end.
  void send(FrameKind kind, std::string_view payload);
  void send_from_pipe(const Fd& pipe, std::size_t size);  // As data, with no copy.
  void flush();

  // Blocks only when many are waiting to be sent.
  void report(const wire::Event& event);

  // Does nothing if the host has gone.
  void finish(const wire::Reply& reply) noexcept;

  // For long work that sends nothing. It is cheap enough for an inner loop.
  void require_open();

  // These do not block, and are for a caller that polls fd().
  [[nodiscard]] int fd() const { return socket_.get(); }
  std::optional<Frame> try_receive();
  void queue(FrameKind kind, std::string_view payload) { append_frame(unsent_, kind, payload); }
  void queue_began(std::uint64_t offset = 0);
  [[nodiscard]] bool has_unsent() const { return !unsent_.empty(); }
  void try_flush();

 private:
  Frame receive();
  void await_room(ssize_t written) const;
  void wait_for(short events) const;

  Fd socket_;
  FrameDecoder decoder_;
  std::string unsent_;
  Clock::time_point next_look_;
};

[[noreturn]] void throw_host_has_gone();
[[noreturn]] void throw_too_old();

// The timeout for poll().
int patience_ms(std::optional<Clock::time_point> deadline);

// Nothing for a timeout of 0.
std::optional<Clock::time_point> deadline_in(std::uint64_t timeout_ms);

wire::Reply done();
wire::Reply failure_reply(const Error& error);

}  // namespace cloche::guest
