#include "plugins/transports/e2b/control.h"

#include <algorithm>
#include <array>

#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/tokens.h"

namespace cloche::e2b {
namespace {

constexpr std::size_t kMaxBodyBytes = std::size_t{1} << 20;

struct Route {
  std::string_view method;
  std::string_view path;
  Task<Answer> (*handler)(const Order&) = nullptr;
};

Task<Answer> refuse_tags(const Order& /*order*/) {
  throw_left_out("tags of templates");
}

Task<Answer> refuse_all_metrics(const Order& /*order*/) {
  throw_left_out("metrics of many sandboxes at once");
}

// The first that fits is taken.
constexpr auto kRoutes = std::to_array<Route>({
    {"POST", "sandboxes", create_sandbox},
    {"POST", "v2/sandboxes", create_sandbox},
    {"GET", "sandboxes", list_running_sandboxes},
    {"GET", "v2/sandboxes", list_sandboxes},
    {"GET", "sandboxes/metrics", refuse_all_metrics},
    {"GET", "sandboxes/*", describe_sandbox},
    {"DELETE", "sandboxes/*", kill_sandbox},
    {"POST", "sandboxes/*/timeout", set_timeout},
    {"POST", "sandboxes/*/pause", pause_sandbox},
    {"POST", "sandboxes/*/resume", connect_to_sandbox},
    {"POST", "sandboxes/*/connect", connect_to_sandbox},
    {"POST", "v2/sandboxes/*/connect", connect_to_sandbox},
    {"POST", "sandboxes/*/fork", fork_sandbox},
    {"PUT", "sandboxes/*/network", update_network},
    {"GET", "sandboxes/*/metrics", measure_sandbox},
    {"POST", "sandboxes/*/snapshots", create_snapshot},
    {"GET", "snapshots", list_snapshots},
    {"DELETE", "templates/tags", refuse_tags},
    {"DELETE", "templates/*", delete_snapshot},
});

// A path that has such a segment, and no route, belongs to a feature that is left out.
struct Omission {
  std::string_view segment;
  std::string_view feature;
};

constexpr auto kOmissions = std::to_array<Omission>({
    {"templates", "E2B's template builds and tags, but has images and templates of its own"},
    {"default-templates", "listing E2B's templates"},
    {"volumes", "E2B's API for volumes, but has volumes of its own"},
    {"volumecontent", "E2B's API for volumes, but has volumes of its own"},
    {"secrets", "E2B's API for secrets, but has secrets of its own"},
    {"logs", "the logs of a sandbox"},
    {"record", "the record of a sandbox that has ended"},
    {"refreshes", "refreshing a sandbox, but only setting its timeout"},
    {"paused-retention", "a retention for paused sandboxes"},
    {"teams", "teams, but has tenants"},
});

const Route& route_of(const Request& request) {
  for (const Route& route : kRoutes) {
    if (request.is(route.method, route.path)) {
      return route;
    }
  }
  for (const Omission& omission : kOmissions) {
    if (std::ranges::count(request.target.segments, omission.segment) > 0) {
      throw_left_out(omission.feature);
    }
  }
  request.throw_no_route();
}

std::string id_in(const Request& request, const Route& route) {
  const std::vector<std::string_view> patterns = split(route.path, "/");
  for (std::size_t index = 0; index < patterns.size(); ++index) {
    if (patterns[index] == "*") {
      return request.target.segments[index];
    }
  }
  return "";
}

// To E2B, a sandbox that has ended is one that there is not.
Task<Answer> carry_out(const Route& route, const Order& order) {
  try {
    co_return co_await route.handler(order);
  } catch (const Error& error) {
    throw Error(means_gone(error) ? Code::kNotFound : error.code(), error.what());
  }
}

}  // namespace

Task<> serve_control(http::Exchange& exchange, Site& site, http::AccessLog& access) {
  api::Caller caller = co_await caller_with_key(exchange.request());
  caller.request_id = access.request_id();
  access.set_tenant(caller.tenant);

  Request request{
      .exchange = exchange, .site = site, .target = http::parse_target(exchange.request().target)};
  const Route& route = route_of(request);
  Order order{.request = request, .caller = std::move(caller), .id = id_in(request, route)};
  order.body = co_await exchange.read_all(kMaxBodyBytes);

  const Answer answer = co_await guarded(carry_out(route, order), exchange.watch_client());
  if (answer.status == http::kNoContent) {
    co_await send_nothing(exchange);
  } else {
    co_await send_json(exchange, answer.status, answer.json, answer.fields);
  }
}

}  // namespace cloche::e2b
