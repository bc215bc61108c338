// The server's end of a WebSocket. One task may receive while others send.
#pragma once

#include <optional>
#include <string>

#include "cloche/stream.h"
#include "libs/http/exchange.h"
#include "libs/http/websocket.h"

namespace cloche::http {

class WebSocketPeer {
 public:
  // Throws kInvalidArgument unless the request is a proper handshake.
  explicit WebSocketPeer(Exchange& exchange);

  // `protocol` is chosen if the client has offered it.
  Task<> accept(std::string protocol);

  // Nothing once the client has closed the socket or gone.
  Task<std::optional<WebSocket::Message>> receive();

  // These throw kCancelled if the client has gone.
  Task<> send(WebSocket::Kind kind, std::string_view bytes);
  Task<> close(std::optional<std::string> failure);

  // Never returns. Writing is the only way to notice a client that has gone while we do not read.
  Task<> keep_pinging();

 private:
  Task<> flush();

  Exchange* exchange_;
  WebSocket socket_{WebSocket::Role::kServer};
  StreamBuffer buffer_;
  bool flushing_ = false;
  Signal flushed_;
};

}  // namespace cloche::http
