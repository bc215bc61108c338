#include "libs/http/websocket_peer.h"

#include <sys/socket.h>

#include "cloche/error.h"

namespace cloche::http {

WebSocketPeer::WebSocketPeer(Exchange& exchange) : exchange_(&exchange) {
  const Head& request = exchange.request();
  if (!request.asks_to_upgrade_to("websocket") || !request.field("sec-websocket-key") ||
      request.field("sec-websocket-version") != "13") {
    throw Error(Code::kInvalidArgument, "this route takes a WebSocket handshake, of version 13");
  }
}

Task<> WebSocketPeer::accept(std::string protocol) {
  const Head& request = exchange_->request();
  Fields fields{
      {"Upgrade", "websocket"},
      {"Sec-WebSocket-Accept", websocket_accept(request.field("sec-websocket-key").value_or(""))}};
  if (request.lists("sec-websocket-protocol", protocol)) {
    fields.emplace_back("Sec-WebSocket-Protocol", protocol);
  }

  const std::string early = co_await exchange_->switch_protocols(std::move(fields));
  socket_.feed(early);
}

Task<std::optional<WebSocket::Message>> WebSocketPeer::receive() {
  while (true) {
    if (std::optional<WebSocket::Message> message = socket_.next()) {
      co_return message;
    }

    // A sender that is held up must not keep us from reading, unless our own answers pile up.
    if (!flushing_ || socket_.output().size() > kMaxWebSocketMessage) {
      co_await flush();
    }
    if (socket_.is_closed()) {
      co_return std::nullopt;
    }

    const std::string_view bytes = co_await buffer_.read(exchange_->socket());
    if (bytes.empty()) {
      co_return std::nullopt;
    }
    socket_.feed(bytes);
  }
}

Task<> WebSocketPeer::send(WebSocket::Kind kind, std::string_view bytes) {
  socket_.send(kind, bytes);
  return flush();
}

Task<> WebSocketPeer::close(std::optional<std::string> failure) {
  socket_.close(failure);
  return flush();
}

Task<> WebSocketPeer::keep_pinging() {
  while (true) {
    co_await sleep_for(kHeartbeat);
    co_await send(WebSocket::Kind::kPing, "");
  }
}

// What a stopped task leaves unwritten stays in the output, so no frame is ever cut.
Task<> WebSocketPeer::flush() {
  while (flushing_) {
    co_await flushed_.wait();
  }

  std::string& output = socket_.output();
  while (!output.empty()) {
    const ssize_t size = ::send(exchange_->socket(), output.data(), output.size(), MSG_NOSIGNAL);
    if (size >= 0) {
      output.erase(0, size);
      continue;
    }
    if (errno != EAGAIN) {
      throw_client_has_gone();
    }

    const std::stop_token stop = co_await ThisStopToken();
    Task<> room = writable(exchange_->socket());
    flushing_ = true;
    room.start(stop);
    co_await room.finished();
    flushing_ = false;
    flushed_.notify();
    room.result();
  }
}

}  // namespace cloche::http
