// The HTTP messages that come on a Stream.
#pragma once

#include "libs/http/parser.h"
#include "libs/net/stream.h"

namespace cloche::net {

class HttpStream : public Stream {
 public:
  HttpStream(Fd socket, http::Direction direction, std::size_t max_head_bytes)
      : Stream(std::move(socket)), parser_(direction, max_head_bytes) {}

  // Null if the stream ends first. Valid until the next.
  Task<const http::Head*> read_head(bool answers_head = false);

  // The next piece, valid until the one after. Empty at the end. Throws if it is cut short.
  Task<std::string_view> read_body();

  // All that is left of a server's answer. Throws if that is more than `max_bytes`.
  Task<std::string> read_rest(std::size_t max_bytes);

  // What of the body has come already, without waiting.
  std::string_view body_at_hand() { return parser_.body(); }

  [[nodiscard]] bool message_ended() const { return parser_.message_ended(); }

  // Moves what has come after the message to unread().
  void stop_parsing() { unread().insert(0, parser_.take_unread()); }

 private:
  Task<bool> read_more();

  http::Parser parser_;
};

}  // namespace cloche::net
