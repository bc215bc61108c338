// The routes for watching and running the node.

#include "cloche/api/service.h"

#include "cloche/api/metrics.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

namespace service = api::service;

template <class Reply>
Route of_caller(std::string_view verb, std::string pattern, Method<api::Caller, Reply> method) {
  return {verb, std::move(pattern), [method](Request& request) {
            return request.relay(method, request.caller,
                                 std::is_same_v<Reply, api::Empty> ? http::kNoContent : 200);
          }};
}

Task<> set_pools(Request& request) {
  api::PoolsCall message{.caller = request.caller};
  message.spec = co_await request.read_json<api::PoolConfigs>();
  co_await request.relay(service::kSetPools, message);
}

Task<> follow_events(Request& request) {
  return relay_lines(request, [caller = request.caller](Fds sink) {
    return call_raw("", service::kFollow.interface, service::kFollow.name,
                    {.json = encode(caller), .fds = std::move(sink)});
  });
}

Task<> render_metrics(Request& request) {
  const api::Exposition metrics = co_await call(api::metrics::kRender, request.caller);
  const http::Fields fields{{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}};
  co_await request.exchange.respond(200, fields, metrics.text);
}

}  // namespace

std::vector<Route> service_routes() {
  return {
      of_caller("GET", "/v1/nodes", service::kNodes),
      of_caller("GET", "/v1/tenants", service::kTenants),
      of_caller("POST", "/v1/drain", service::kDrain),
      of_caller("DELETE", "/v1/drain", service::kUndrain),
      of_caller("POST", "/v1/reload", service::kReload),
      of_caller("GET", "/v1/pools", service::kPools),
      {"PUT", "/v1/pools", set_pools},
      {"GET", "/v1/events", follow_events},
      {"GET", "/metrics", render_metrics},
  };
}

}  // namespace cloche::http_api
