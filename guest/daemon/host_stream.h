// The guest's end of one operation's stream.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "api/guest.pb.h"
#include "cloche/fd.h"
#include "libs/frames/frames.h"

namespace cloche::guest {

// Every function throws kCancelled once the host has closed the stream.
class HostStream {
 public:
  explicit HostStream(Fd socket) : socket_(std::move(socket)) {}

  // Reads the request and sends what `perform` returns, or the Failure that it throws.
  void answer(const std::function<wire::Reply(const wire::Request&)>& perform);

  // These block. A frame is valid until the next is asked for.
  Frame receive();
  void send(FrameKind kind, std::string_view payload);

  // These do not, and are for a caller that polls fd().
  [[nodiscard]] int fd() const { return socket_.get(); }
  std::optional<Frame> try_receive();
  void queue(FrameKind kind, std::string_view payload) { unsent_ += encode_frame(kind, payload); }
  [[nodiscard]] bool has_unsent() const { return !unsent_.empty(); }
  void try_flush();

 private:
  void wait_for(short events) const;

  Fd socket_;
  FrameDecoder decoder_;
  std::string unsent_;
};

[[noreturn]] void throw_host_has_gone();

}  // namespace cloche::guest
