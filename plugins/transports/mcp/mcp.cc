// The `mcp` transport: the toolbox, in the Model Context Protocol. Its bytes come by way of `http`.
#include "cloche/plugin.h"
#include "plugins/transports/mcp/config.schema.h"
#include "plugins/transports/mcp/headers.h"
#include "plugins/transports/mcp/stream.h"
#include "plugins/transports/mcp/streamable_http.h"

namespace cloche::mcp {
namespace {

constexpr int kForbidden = 403;
constexpr int kMethodNotAllowed = 405;

class McpTransport : public Plugin {
 public:
  using Config = mcp::Config;
  static constexpr auto kProvides = interfaces(api::mcp::kInterface);
  static constexpr auto kNeeds = interfaces(api::toolbox::kInterface);

  McpTransport(const api::Setup& /*setup*/, Config config) : config_(std::move(config)) {
    serve(api::mcp::kExchange, &McpTransport::exchange);
  }

 private:
  Task<> exchange(api::HttpRequest http, Fds& fds) {
    const Fds sockets = take_descriptors(fds, 1);
    co_await respond(http, sockets[0].get());
  }

  Task<> respond(const api::HttpRequest& http, int socket) {
    if (const auto origin = header(http, "origin");
        origin && !is_allowed_origin(*origin, config_.allowed_origins)) {
      return refuse_request(socket, {.status = kForbidden},
                            concat("the origin ", quote(*origin), " is not allowed; the operator ",
                                   "can add it to plugins.mcp.allowed_origins"));
    }
    if (http.method == "POST") {
      return answer_post(http, socket, dispatcher_);
    }
    if (http.method == "GET" && header(http, "upgrade") == "tcp") {
      return serve_stream(http, socket, dispatcher_);
    }
    return refuse_request(socket, {.status = kMethodNotAllowed, .headers = {{"Allow", "POST"}}},
                          "this server sends nothing unasked and keeps no session; use POST");
  }

  Config config_;
  Dispatcher dispatcher_;
};

}  // namespace
}  // namespace cloche::mcp

CLOCHE_PLUGIN(cloche::mcp::McpTransport);
