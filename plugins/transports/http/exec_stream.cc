// POST /v1/sandboxes/{id}/exec/stream: a command with exact bytes both ways.
//
// The request's body is the command as JSON, a line break, and then raw stdin. The response is one
// api::ExecEvent a line, and ends with a result or an error. Hanging up kills the command.
#include "cloche/api/http.h"
#include "cloche/stream.h"
#include "libs/crypto/crypto.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

// Writing is the only way to notice a client that has gone while its stdin is held up.
constexpr auto kHeartbeat = std::chrono::seconds(5);

class ExecStream {
 public:
  explicit ExecStream(Request& request) : request_(&request), exchange_(&request.exchange) {}

  Task<> run() {
    api::ExecCall message{.caller = request_->caller, .id = request_->id};
    message.command = co_await read_command();

    api::ExecEvent last;
    co_await execute(message, last);
    co_await send(last);
    co_await exchange_->finish_stream();
  }

 private:
  Task<api::Command> read_command() {
    std::string text;
    for (JsonExtent extent; !extent.ended();) {
      const std::string_view piece = co_await exchange_->read_some();
      if (piece.empty()) {
        break;
      }

      const std::size_t used = extent.feed(piece);
      text += piece.substr(0, used);
      early_input_ = piece.substr(used);
      if (text.size() > kMaxJsonBody) {
        throw Error(Code::kTooLarge,
                    concat("the command is over the limit of ", kMaxJsonBody, " bytes"));
      }
    }

    auto command = decode<api::Command>(text, UnknownKeys::kRefuse);
    text_input_ = std::exchange(command.input, std::nullopt).value_or("");
    co_return command;
  }

  Task<> execute(const api::ExecCall& message, api::ExecEvent& last) {
    std::array<Fd, 3> ours;
    Fds theirs;
    for (Fd& end : ours) {
      std::tie(end, theirs.emplace_back()) = make_socket_pair();
    }

    Task<> work = all_of(keep_result(call(api::sandboxes::kExec, message, std::move(theirs)), last),
                         forward(ours[1].get(), &api::ExecEvent::output),
                         forward(ours[2].get(), &api::ExecEvent::error_output));
    co_await guarded(std::move(work), all_of(beat(), feed(ours[0])));

    if (sending_) {
      throw Error(Code::kCancelled, "the client did not even take a heartbeat");
    }
  }

  // A failure is kept until the output has drained, so that no line is left half written.
  Task<> keep_result(Task<api::CommandResult> pending, api::ExecEvent& last) {
    try {
      last.result = co_await pending;
    } catch (const Error& error) {
      if (!exchange_->has_responded() || error.code() == Code::kCancelled) {
        throw;
      }
      last.error = failure_of(error);
    }
  }

  Task<> forward(int source, std::optional<std::string> api::ExecEvent::* stream) {
    std::string buffer(kChunkSize, '\0');
    while (const std::size_t size = co_await read_some(source, buffer)) {
      api::ExecEvent event;
      event.*stream = to_base64(std::string_view(buffer).substr(0, size));
      co_await send(event);
    }
  }

  Task<> beat() {
    const api::ExecEvent heartbeat;
    while (true) {
      co_await sleep_for(kHeartbeat);
      if (!sending_) {
        co_await send(heartbeat);
      }
    }
  }

  Task<> feed(Fd& sink) {
    bool wanted = co_await write_all(sink.get(), text_input_);
    std::string_view piece = early_input_;
    do {
      skip_line_break(piece);
      if (wanted) {
        wanted = co_await write_all(sink.get(), piece);
      }
      piece = co_await exchange_->read_some(http::Patience::kEndless);
    } while (!piece.empty());

    sink.close();
    co_await exchange_->watch_client();
  }

  // The one that follows the command, which may arrive in pieces.
  void skip_line_break(std::string_view& piece) {
    while (in_line_break_ && !piece.empty()) {
      in_line_break_ = piece.starts_with('\r');
      if (in_line_break_ || piece.starts_with('\n')) {
        piece.remove_prefix(1);
      }
    }
  }

  // Lines go out whole and one at a time. The head waits for the first, so that a command that
  // cannot start gets a proper status.
  Task<> send(const api::ExecEvent& event) {
    while (sending_) {
      co_await sent_.wait();
    }

    sending_ = true;
    if (!exchange_->has_responded()) {
      const http::Fields fields{{"Content-Type", "application/x-ndjson"}};
      co_await exchange_->begin_stream(fields);
    }
    co_await exchange_->write(encode(event) + "\n");
    sending_ = false;
    sent_.notify();
  }

  Request* request_;
  http::Exchange* exchange_;
  std::string text_input_;        // The command's own "stdin", which goes first.
  std::string_view early_input_;  // What came in the same piece as the command's end.
  bool in_line_break_ = true;
  bool sending_ = false;
  Signal sent_;
};

}  // namespace

Task<> stream_exec(Request& request) {
  ExecStream stream(request);
  co_await stream.run();
}

}  // namespace cloche::http_api
