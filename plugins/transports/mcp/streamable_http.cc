#include "plugins/transports/mcp/streamable_http.h"

#include "cloche/concurrency.h"
#include "cloche/random.h"
#include "cloche/stream.h"
#include "plugins/transports/mcp/headers.h"
#include "plugins/transports/mcp/tool_call.h"

namespace cloche::mcp {
namespace {

constexpr int kOk = 200;
constexpr int kAccepted = 202;
constexpr int kBadRequest = 400;
constexpr int kNotFound = 404;
constexpr int kInternalError = 500;

// The last revision whose clients send no header.
constexpr const char* kSilentRevision = "2025-03-26";

// No session is stored, so its id holds the revision for those clients.
std::string revision_of(const api::HttpRequest& http) {
  const std::string session = header(http, kSessionHeader).value_or("");
  const std::string agreed = session.substr(0, session.find('.'));
  return header(http, kVersionHeader).value_or(has_handshake(agreed) ? agreed : kSilentRevision);
}

Task<> send_whole(int socket, api::HttpHead head, std::string body) {
  head.headers["content-length"] = concat(body.size());
  if (!body.empty()) {
    head.headers["Content-Type"] = "application/json";
  }
  const std::string opening = encode(head) + "\n";
  co_await write_all(socket, opening, body);
}

// Older clients take any status but 200 for a broken transport.
int status_of(std::optional<RpcCode> error, bool handshake) {
  if (!error) {
    return kOk;
  }
  switch (*error) {
    case RpcCode::kMethodNotFound:
      return handshake ? kOk : kNotFound;
    case RpcCode::kInvalidParams:
      return handshake ? kOk : kBadRequest;
    case RpcCode::kInternalError:
      return handshake ? kOk : kInternalError;
    default:
      return kBadRequest;
  }
}

// The reply becomes a stream of events only once there is something to send before the response.
class Post {
 public:
  Post(const api::HttpRequest& http, int socket) : http_(&http), socket_(socket), writer_(socket) {
    peer_.client = {.caller = http.caller, .agent = true};
    peer_.notify = [this](const std::string& message) { return notify(message); };
    peer_.vet = [this](const Request& request) { return vet(request); };

    if (const std::string revision = revision_of(http); has_handshake(revision)) {
      peer_.revision = revision;
      if (const auto session = header(http, kSessionHeader)) {
        api::Caller whoever = http.caller;
        whoever.request_id.reset();
        peer_.scope = encode(whoever) + *session;
      }
    }
  }

  Task<> answer(Dispatcher& dispatcher) {
    const Outcome outcome = co_await guarded(dispatcher.handle(http_->body, peer_), keep_alive());

    if (streaming_ || (outcome.was_request && !outcome.response)) {
      const std::string event = outcome.response ? "data: " + *outcome.response : ": cancelled";
      co_await send_event(event);
      co_return;
    }

    api::HttpHead head{.status = outcome.response
                                     ? status_of(outcome.error, peer_.revision.has_value())
                                     : kAccepted};
    if (begins_session_ && !outcome.error) {
      head.headers["Mcp-Session-Id"] = concat(peer_.revision.value_or(""), ".", random_name());
    }
    co_await send_whole(socket_, head, outcome.response.value_or(""));
  }

 private:
  Task<> vet(const Request& request) {
    begins_session_ = request.method == "initialize";
    return check_headers(*http_, request, peer_.client);
  }

  Task<> notify(std::string message) {
    if (takes_events()) {
      co_await send_event("data: " + message);
    }
  }

  Task<> keep_alive() {
    while (takes_events()) {
      co_await sleep_for(kHeartbeat);
      co_await send_event(":");
    }
  }

  [[nodiscard]] bool takes_events() const {
    return header(*http_, "accept").value_or("").find("text/event-stream") != std::string::npos;
  }

  Task<> send_event(std::string line) {
    if (!std::exchange(streaming_, true)) {
      const api::HttpHead head{.status = kOk,
                               .headers = {{"Content-Type", "text/event-stream"},
                                           {"Cache-Control", "no-cache"},
                                           {"X-Accel-Buffering", "no"}}};
      line = concat(encode(head), "\n", line);
    }
    co_await writer_.write(line + "\n");
  }

  const api::HttpRequest* http_;
  int socket_;
  LineWriter writer_;
  Peer peer_;
  bool streaming_ = false;
  bool begins_session_ = false;
};

}  // namespace

Task<> answer_post(const api::HttpRequest& http, int socket, Dispatcher& dispatcher) {
  Post post(http, socket);
  co_await post.answer(dispatcher);
}

Task<> refuse_request(int socket, api::HttpHead head, const std::string& message) {
  return send_whole(socket, std::move(head),
                    RpcError(RpcCode::kInvalidRequest, message).response(std::nullopt));
}

}  // namespace cloche::mcp
