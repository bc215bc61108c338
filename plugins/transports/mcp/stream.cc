#include "plugins/transports/mcp/stream.h"

#include "api/mcp_stream.h"
#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "cloche/stream.h"
#include "libs/crypto/crypto.h"
#include "libs/http/message.h"
#include "plugins/transports/mcp/headers.h"

namespace cloche::mcp {
namespace {

using api::mcp_stream::kErrandMark;

// For the requests that are under way when the input ends, as it does at once in a pipeline.
constexpr auto kLastAnswersLimit = std::chrono::seconds(5);

class Stream {
 public:
  Stream(int socket, int errands, api::ToolClient client, Dispatcher& dispatcher)
      : socket_(socket), errands_(errands), dispatcher_(&dispatcher) {
    peer_.scope = client.session;
    peer_.client = std::move(client);
    peer_.notify = [this](std::string message) { return send(std::move(message)); };
  }

  Task<> serve() {
    const api::HttpHead head{.status = http::kSwitchingProtocols, .headers = {{"Upgrade", "tcp"}}};
    co_await send(encode(head));
    co_await guarded(until_finished(), all_of(converse(), pass_errands_on()));
  }

  Task<> close() {
    co_await requests_.stop();
    co_await call(api::toolbox::kCloseSession, peer_.client);
  }

 private:
  Task<> converse() {
    LineReader reader(socket_);
    for (bool more = true; more;) {
      co_await writer_.until_idle();  // Or a client that never reads would fill our memory.
      more = co_await take_line(reader);
    }
    throw Error(Code::kCancelled, "the client has gone");
  }

  Task<> until_finished() {
    co_await input_ended_.wait();
    co_await within(kLastAnswersLimit, "", requests_.until_idle());
  }

  Task<bool> take_line(LineReader& reader) {
    std::optional<std::string> line;
    try {
      line = co_await reader.next();
    } catch (const Error& error) {
      if (error.code() != Code::kTooLarge) {
        throw;
      }
      requests_.spawn(send(RpcError(RpcCode::kInvalidRequest, error.what()).response({})));
      co_return true;
    }

    if (line == api::mcp_stream::kEndOfInput) {
      input_ended_.notify();
    } else if (line && line->starts_with(kErrandMark)) {
      co_await errand_writer_.write(line->substr(1));
    } else if (line && !trim(*line).empty()) {
      requests_.spawn(respond(std::string(trim(*line))));
    }
    co_return line.has_value();
  }

  Task<> respond(std::string line) {
    Outcome outcome = co_await dispatcher_->handle(std::move(line), peer_);
    if (outcome.response) {
      co_await send(std::move(*outcome.response));
    }
  }

  Task<> pass_errands_on() {
    LineReader reader(errands_);
    for (auto line = co_await reader.next(); line; line = co_await reader.next()) {
      co_await send(kErrandMark + *line);
    }
  }

  Task<> send(std::string line) { return discard(writer_.write(std::move(line))); }

  int socket_;
  int errands_;
  Dispatcher* dispatcher_;
  LineWriter writer_{socket_};
  LineWriter errand_writer_{errands_};
  Peer peer_;
  TaskGroup requests_;
  Signal input_ended_;
};

}  // namespace

Task<> serve_stream(const api::HttpRequest& http, int socket, Dispatcher& dispatcher) {
  api::ToolSessionOrder order{.caller = http.caller};
  if (const auto settings = header(http, api::mcp_stream::kSettingsHeader)) {
    order.settings = decode<api::ToolSessionSettings>(from_base64(*settings), UnknownKeys::kRefuse);
  }

  Fds theirs;
  const Fd errands = open_channel(theirs);
  api::ToolClient client =
      co_await shielded(call(api::toolbox::kOpenSession, order, std::move(theirs)));

  // However it ends, there is nobody left to tell.
  Stream stream(socket, errands.get(), std::move(client), dispatcher);
  co_await and_then(quietly(stream.serve()), stream.close());
}

}  // namespace cloche::mcp
