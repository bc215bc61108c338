#include "plugins/transports/http/routes.h"

#include <strings.h>

#include <algorithm>

#include "libs/http/target.h"

namespace cloche::http_api {
namespace {

namespace sandboxes = api::sandboxes;

api::SelectCall selection_of(const Request& request) {
  api::SelectCall selection{.caller = request.caller, .cursor = request.parameter("cursor")};
  if (const auto limit = request.parameter("limit")) {
    if (!parse_integer(*limit)) {
      throw Error(Code::kInvalidArgument,
                  concat("\"limit\" must be a whole number, not ", quote(*limit)));
    }
    selection.limit = parse_integer(*limit).value_or(0);
  }

  for (const auto& [name, label] : request.query) {
    if (name != "label") {
      continue;
    }
    const std::size_t equals = label.find('=');
    if (equals == std::string::npos ||
        !selection.labels.emplace(label.substr(0, equals), label.substr(equals + 1)).second) {
      throw Error(Code::kInvalidArgument, concat("the selector ", quote(label),
                                                 " must be label=NAME=VALUE, once for each name"));
    }
  }
  return selection;
}

Task<> create(Request& request) {
  api::CreateCall message{.caller = request.caller,
                          .idempotency_key = request.exchange.request().field("idempotency-key")};
  if (!is_utf8(message.idempotency_key.value_or(""))) {
    throw Error(Code::kInvalidArgument, "the idempotency key is not valid UTF-8");
  }
  message.spec = co_await request.read_json<api::SandboxSpec>();
  co_await request.relay(sandboxes::kCreate, message, 201);
}

Task<> list(Request& request) {
  return request.relay(sandboxes::kList, selection_of(request));
}

Task<> remove_selected(Request& request) {
  return request.relay(sandboxes::kRemoveSelected, selection_of(request));
}

Task<> get(Request& request) {
  return request.relay(sandboxes::kGet, {.caller = request.caller, .id = request.id});
}

Task<> remove(Request& request) {
  return request.relay(sandboxes::kRemove, {.caller = request.caller, .id = request.id}, 204);
}

Task<> lease(Request& request) {
  api::LeaseCall message{.caller = request.caller, .id = request.id};
  message.lease = co_await request.read_json<api::Lease>();
  co_await request.relay(sandboxes::kLease, message);
}

Task<> exec(Request& request) {
  api::ExecCall message{.caller = request.caller, .id = request.id};
  message.command = co_await request.read_json<api::Command>();
  co_await request.relay(sandboxes::kExec, message);
}

Task<> info(Request& request) {
  return request.relay(sandboxes::kInfo, request.caller);
}

struct Route {
  std::string_view method;
  std::string_view pattern;
  Task<> (*handle)(Request&);
  std::string_view parameters;  // The names that its query may have.
};

constexpr auto kRoutes = std::to_array<Route>({
    {"POST", "/v1/sandboxes", create},
    {"GET", "/v1/sandboxes", list, "label limit cursor"},
    {"DELETE", "/v1/sandboxes", remove_selected, "label"},
    {"GET", "/v1/sandboxes/{id}", get},
    {"DELETE", "/v1/sandboxes/{id}", remove},
    {"POST", "/v1/sandboxes/{id}/lease", lease},
    {"POST", "/v1/sandboxes/{id}/exec", exec},
    {"POST", "/v1/sandboxes/{id}/exec/stream", stream_exec},
    {"GET", "/v1/sandboxes/{id}/files", download_file, "path"},
    {"PUT", "/v1/sandboxes/{id}/files", upload_file, "path"},
    {"GET", "/v1/info", info},
});

bool matches(const Route& route, const http::Target& target, std::string& id) {
  std::string_view rest = route.pattern;
  for (const std::string& segment : target.segments) {
    if (rest.empty()) {
      return false;
    }
    const std::string_view wanted = rest.substr(1, rest.find('/', 1) - 1);
    rest.remove_prefix(1 + wanted.size());

    if (wanted == "{id}") {
      id = segment;
    } else if (wanted != segment) {
      return false;
    }
  }
  return rest.empty();
}

const Route& find_route(const http::Head& head, const http::Target& target, std::string& id) {
  std::vector<std::string> other_methods;
  for (const Route& route : kRoutes) {
    if (matches(route, target, id)) {
      if (route.method == head.method) {
        return route;
      }
      other_methods.emplace_back(route.method);
    }
  }
  throw Error(Code::kNotFound, concat("there is no route ", quote(head.method + " " + head.target),
                                      other_methods.empty() ? "" : "; this path takes ",
                                      join(other_methods, " and ")));
}

// A misspelt selector must not quietly select everything.
void check_parameters(const Route& route, const http::Fields& query) {
  for (const auto& [name, value] : query) {
    const auto names = split(route.parameters, " ");
    if (std::ranges::find(names, name) == names.end()) {
      const std::vector<std::string> known(names.begin(), names.end());
      throw Error(
          Code::kInvalidArgument,
          concat(quote(name), " is not a query parameter of this route; ", suggest(name, known)));
    }
    if (!is_utf8(value)) {
      throw Error(Code::kInvalidArgument,
                  concat("the query parameter ", quote(name), " is not valid UTF-8"));
    }
  }
}

api::Credentials credentials_of(const http::Head& head) {
  const std::string authorization = head.field("authorization").value_or("");
  const std::string scheme = authorization.substr(0, authorization.find(' '));
  if (::strcasecmp(scheme.c_str(), "Bearer") != 0) {
    throw Error(Code::kUnauthenticated, R"(send the header "Authorization: Bearer TOKEN")");
  }
  return {.token = std::string(trim(std::string_view(authorization).substr(scheme.size())))};
}

}  // namespace

Task<> dispatch(http::Exchange& exchange) {
  const http::Head& head = exchange.request();
  http::Target target = http::parse_target(head.target);
  if (target.segments.size() == 1 && target.segments[0] == "healthz" &&
      (head.method == "GET" || head.method == "HEAD")) {
    Task<> healthy = send_json(exchange, 200, R"({"status":"ok"})");
    co_await healthy;
    co_return;
  }

  const api::Credentials credentials = credentials_of(head);
  Request request{.exchange = exchange};
  request.caller = co_await call(sandboxes::kAuthenticate, credentials);

  const Route& route = find_route(head, target, request.id);
  check_parameters(route, target.query);
  request.query = std::move(target.query);
  co_await route.handle(request);
}

}  // namespace cloche::http_api
