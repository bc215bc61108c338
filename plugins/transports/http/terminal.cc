// A terminal over a WebSocket. Binary messages are its input and output. A text message from the
// client is an api::TerminalSize, and one from us an api::ProcessEvent.
#include "libs/crypto/crypto.h"
#include "libs/http/websocket_peer.h"
#include "plugins/transports/http/event_stream.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

using Kind = http::WebSocket::Kind;

class Terminal {
 public:
  Terminal(Request& request, api::Attachment attachment)
      : request_(&request), attachment_(std::move(attachment)), peer_(request.exchange) {}

  Task<> run() {
    Fds theirs;
    const Fd events = open_channel(theirs);
    const Job attach(api::commands::kAttach, attachment_);

    std::optional<Error> failure;
    co_await guarded(all_of(keep_failure(request_->operate(attach, std::move(theirs)), failure),
                            send_output(events.get())),
                     take_input());
    if (!failure) {
      co_await peer_.close(std::nullopt);
    } else if (request_->exchange.has_responded()) {
      co_await report(*failure);
      co_await peer_.close(failure->what());
    } else {
      throw Error(*failure);
    }
  }

 private:
  Task<> send_output(int source) {
    LineReader reader(source);
    for (auto lines = co_await reader.next_lines(); !lines.empty();
         lines = co_await reader.next_lines()) {
      if (!is_open_) {
        co_await peer_.accept(kWebSocketProtocol);
        is_open_ = true;
        opened_.notify();
      }

      for (const std::string_view line : split(lines, "\n")) {
        const auto event = decode<api::ProcessEvent>(line);
        const std::optional<std::string>& output = event.output ? event.output : event.error_output;
        Task<> sending = output ? peer_.send(Kind::kBinary, from_base64(*output))
                                : peer_.send(Kind::kText, line);
        co_await sending;
      }
    }
  }

  Task<> take_input() {
    while (!is_open_) {
      co_await opened_.wait();
    }

    // Input fails only because the terminal has ended, which the output will say.
    Fds theirs;
    Fd input = open_channel(theirs);
    const api::InputOrder order{.process_id = attachment_.process_id};
    std::optional<Error> ignored;
    Task<> writing = keep_failure(
        request_->operate(Job(api::commands::kWriteInput, order), std::move(theirs)), ignored);

    co_await guarded(all_of(std::move(writing), take_messages(input)),
                     all_of(peer_.keep_pinging(), limit_last_input()));
    http::throw_client_has_gone();
  }

  Task<> take_messages(Fd& input) {
    for (auto message = co_await peer_.receive(); message; message = co_await peer_.receive()) {
      if (message->kind == Kind::kBinary) {
        co_await write_all(input.get(), message->bytes);
      } else {
        co_await resize(message->bytes);
      }
    }
    input.close();
    has_left_ = true;
    left_.notify();
  }

  // What a client typed before it left is delivered, if the terminal takes it soon.
  Task<> limit_last_input() {
    while (!has_left_) {
      co_await left_.wait();
    }
    co_await sleep_for(std::chrono::seconds(1));
    http::throw_client_has_gone();
  }

  Task<> resize(std::string text) {
    std::optional<Error> failure;
    try {
      auto size = decode<api::TerminalSize>(text, UnknownKeys::kRefuse);
      size.process_id = attachment_.process_id;
      co_await keep_failure(request_->operate(Job(api::commands::kResizeTerminal, size)), failure);
    } catch (const Error& error) {
      if (error.code() == Code::kCancelled) {
        throw;
      }
      failure.emplace(error.code(),
                      concat("a text message is a size, and input is binary: ", error.what()));
    }
    if (failure && failure->code() == Code::kInvalidArgument) {
      co_await report(*failure);
    }
  }

  Task<> report(const Error& error) {
    return peer_.send(Kind::kText, encode(api::ProcessEvent{.error = failure_of(error)}));
  }

  Request* request_;
  api::Attachment attachment_;
  http::WebSocketPeer peer_;
  bool is_open_ = false;
  bool has_left_ = false;
  Signal opened_;
  Signal left_;
};

}  // namespace

Task<> relay_terminal(Request& request, api::Attachment attachment) {
  Terminal terminal(request, std::move(attachment));
  co_await terminal.run();
}

}  // namespace cloche::http_api
