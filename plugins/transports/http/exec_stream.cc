// POST /v1/sandboxes/{id}/exec/stream: a command with exact bytes both ways.
//
// The request's body is the command as JSON, a line break, and then raw stdin. The response is one
// api::ExecEvent a line, and ends with a result or an error. Hanging up kills the command.
#include "cloche/api/http.h"
#include "cloche/stream.h"
#include "libs/crypto/crypto.h"
#include "plugins/transports/http/event_stream.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

class ExecStream {
 public:
  explicit ExecStream(Request& request) : request_(&request), exchange_(&request.exchange) {}

  Task<> run() {
    const api::Command command = co_await read_command();
    Fds theirs;
    Fd input = open_channel(theirs);
    const Fd output = open_channel(theirs);
    const Fd errors = open_channel(theirs);

    // A failure is kept until the output has drained, so that no line is left half written.
    std::optional<Error> failure;
    api::ExecEvent last;
    Task<> work = all_of(keep_failure(execute(command, std::move(theirs), last), failure),
                         forward(output.get(), &api::ExecEvent::output),
                         forward(errors.get(), &api::ExecEvent::error_output));
    co_await guarded(std::move(work), all_of(events_.keep_beating(), feed(input)));
    co_await events_.finish(failure, encode(last) + "\n");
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

  Task<Message> execute(const api::Command& command, Fds streams, api::ExecEvent& last) {
    Message reply =
        co_await request_->operate(Job(api::commands::kExec, command), std::move(streams));
    last.result = decode<api::CommandResult>(reply.json);
    co_return reply;
  }

  Task<> forward(int source, std::optional<std::string> api::ExecEvent::* stream) {
    StreamBuffer buffer;
    for (auto piece = co_await buffer.read(source); !piece.empty();
         piece = co_await buffer.read(source)) {
      api::ExecEvent event;
      event.*stream = to_base64(piece);
      co_await events_.send(encode(event) + "\n");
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

  Request* request_;
  http::Exchange* exchange_;
  std::string text_input_;        // The command's own "stdin", which goes first.
  std::string_view early_input_;  // What came in the same piece as the command's end.
  bool in_line_break_ = true;
  EventStream events_{*exchange_};
};

}  // namespace

Task<> stream_exec(Request& request) {
  ExecStream stream(request);
  co_await stream.run();
}

}  // namespace cloche::http_api
