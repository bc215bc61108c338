// Routes that become a stream of bytes both ways: a port, or a language server. The client asks for
// a WebSocket, or with "Upgrade: tcp" for the bare connection. On a WebSocket, an empty text
// message ends the client's direction.
#include <sys/socket.h>

#include "cloche/stream.h"
#include "libs/http/tunnel.h"
#include "libs/http/websocket_peer.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

class ByteStream {
 public:
  explicit ByteStream(Request& request) : request_(&request), exchange_(&request.exchange) {
    if (exchange_->request().asks_to_upgrade_to("websocket")) {
      peer_.emplace(*exchange_);
    } else if (!exchange_->request().asks_to_upgrade_to("tcp")) {
      throw Error(Code::kInvalidArgument,
                  R"(this route takes a WebSocket, or "Connection: Upgrade" and "Upgrade: tcp")");
    }
  }

  Task<> run(const Job& job) {
    Fds theirs;
    stream_ = open_channel(theirs);
    started_ = open_channel(theirs);

    co_await guarded(
        all_of(keep_failure(request_->operate(job, std::move(theirs)), failure_), send_out()),
        take_in());
    if (!exchange_->has_responded()) {
      throw failure_.value_or(Error(Code::kInternal, "the stream ended before it began"));
    }
    if (peer_) {
      const auto reason = failure_ ? std::optional<std::string>(failure_->what()) : std::nullopt;
      co_await peer_->close(reason);
    }
  }

 private:
  Task<> send_out() {
    const bool started = co_await await_start(started_);
    if (!started) {
      co_return;
    }

    if (!peer_) {
      const http::Fields fields{{"Upgrade", "tcp"}};
      early_ = co_await exchange_->switch_protocols(fields);
      open();
      const bool taken = co_await http::copy_stream(stream_.get(), exchange_->socket());
      if (!taken) {
        http::throw_client_has_gone();
      }
      co_return;
    }

    co_await peer_->accept(kWebSocketProtocol);
    open();
    StreamBuffer buffer;
    for (auto piece = co_await buffer.read(stream_.get()); !piece.empty();
         piece = co_await buffer.read(stream_.get())) {
      co_await peer_->send(http::WebSocket::Kind::kBinary, piece);
    }

    // There is no telling the client that only this direction has ended.
    ::shutdown(stream_.get(), SHUT_WR);
  }

  void open() {
    is_open_ = true;
    opened_.notify();
  }

  Task<> take_in() {
    while (!is_open_) {
      co_await opened_.wait();
    }
    if (peer_) {
      co_await all_of(take_messages(), peer_->keep_pinging());
    } else {
      co_await http::copy_from_client(exchange_->socket(), stream_.get(), early_);
    }
  }

  Task<> take_messages() {
    for (auto message = co_await peer_->receive(); message; message = co_await peer_->receive()) {
      if (message->kind == http::WebSocket::Kind::kText && message->bytes.empty()) {
        ::shutdown(stream_.get(), SHUT_WR);
      }
      co_await write_all(stream_.get(), message->bytes);
    }
    co_await http::see_client_off(stream_.get());
  }

  Request* request_;
  http::Exchange* exchange_;
  std::optional<http::WebSocketPeer> peer_;
  Fd stream_;
  Fd started_;
  std::string early_;
  bool is_open_ = false;
  Signal opened_;
  std::optional<Error> failure_;
};

}  // namespace

Task<> relay_bytes(Request& request, Job job) {
  ByteStream stream(request);
  co_await stream.run(job);
}

}  // namespace cloche::http_api
