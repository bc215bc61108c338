#include "plugins/transports/http/router.h"

#include <strings.h>

#include "libs/http/access_log.h"
#include "libs/http/target.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

// A browser can set no header on a WebSocket but the protocols that it offers.
constexpr std::string_view kTokenProtocol = "bearer.";

bool matches(const Route& route, const http::Target& target, Request& request) {
  request.variables.clear();
  std::string_view rest = route.pattern;
  for (const std::string& segment : target.segments) {
    if (rest.empty()) {
      return false;
    }
    const std::string_view wanted = rest.substr(1, rest.find('/', 1) - 1);
    rest.remove_prefix(1 + wanted.size());

    if (wanted == "{id}") {
      request.id = segment;
    } else if (wanted.starts_with('{')) {
      request.variables.emplace_back(wanted.substr(1, wanted.size() - 2), segment);
    } else if (wanted != segment) {
      return false;
    }
  }
  return rest.empty();
}

const Route& find_route(const http::Head& head, const http::Target& target, Request& request) {
  std::vector<std::string> other_verbs;
  for (const Route& route : all_routes()) {
    if (matches(route, target, request)) {
      if (route.verb == head.method) {
        return route;
      }
      other_verbs.emplace_back(route.verb);
    }
  }
  throw Error(Code::kNotFound,
              concat("there is no route ", quote(head.method + " " + head.target),
                     other_verbs.empty() ? "" : "; this path takes ", join(other_verbs, " and ")));
}

api::Credentials credentials_of(const http::Head& head) {
  const std::string authorization = head.field("authorization").value_or("");
  const std::string scheme = authorization.substr(0, authorization.find(' '));
  if (::strcasecmp(scheme.c_str(), "Bearer") == 0) {
    return {.token = std::string(trim(std::string_view(authorization).substr(scheme.size())))};
  }

  for (const std::string_view protocol : head.list("sec-websocket-protocol")) {
    if (protocol.starts_with(kTokenProtocol)) {
      return {.token = std::string(protocol.substr(kTokenProtocol.size()))};
    }
  }
  throw Error(Code::kUnauthenticated, R"(send the header "Authorization: Bearer TOKEN")");
}

}  // namespace

Task<> dispatch(http::Exchange& exchange, const Site& site) {
  const http::Head& head = exchange.request();
  http::Target target = http::parse_target(head.target);
  if (target.segments.size() == 1 && target.segments[0] == "healthz" &&
      (head.method == "GET" || head.method == "HEAD")) {
    Task<> healthy = send_json(exchange, 200, R"({"status":"ok"})");
    co_await healthy;
    co_return;
  }

  http::AccessLog access(exchange);
  const api::Credentials credentials = credentials_of(head);
  Request request{.exchange = exchange, .site = site};
  request.caller = co_await call(api::sandboxes::kAuthenticate, credentials);
  request.caller.request_id = access.request_id();
  access.set_tenant(request.caller.tenant);

  const Route& route = find_route(head, target, request);
  check_query(target.query, route.query);
  request.query = std::move(target.query);
  co_await route.handle(request);
}

}  // namespace cloche::http_api
