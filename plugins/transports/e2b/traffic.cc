#include "plugins/transports/e2b/traffic.h"

#include "libs/http/reverse_proxy.h"
#include "libs/net/host_name.h"
#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/filesystem.h"
#include "plugins/transports/e2b/interpreter.h"
#include "plugins/transports/e2b/labels.h"
#include "plugins/transports/e2b/ports.h"
#include "plugins/transports/e2b/processes.h"
#include "plugins/transports/e2b/site.h"
#include "plugins/transports/e2b/tokens.h"
#include "plugins/transports/e2b/transfer.h"

namespace cloche::e2b {
namespace {

std::string name_without_port(std::string_view authority) {
  return lower_case(std::string(authority.substr(0, authority.find(':'))));
}

Destination checked_destination(std::string sandbox_id, std::string_view port) {
  const std::int64_t number = parse_integer(port).value_or(0);
  if (number < 1 || number > net::kLastPort) {
    throw Error(Code::kInvalidArgument, concat(quote(port), " is not a port"));
  }
  return {.sandbox_id = std::move(sandbox_id), .port = number};
}

std::optional<Destination> destination_in_host(const http::Head& head, std::string_view domain) {
  const std::string name = name_without_port(head.field("host").value_or(""));
  const std::size_t dot = name.find('.');
  const std::size_t dash = name.find('-');
  if (dot == std::string::npos || dash > dot || name.substr(dot + 1) != name_without_port(domain)) {
    return std::nullopt;
  }

  // The API's own name may have a dash too.
  const std::string port = name.substr(0, dash);
  if (!parse_integer(port)) {
    return std::nullopt;
  }
  return checked_destination(name.substr(dash + 1, dot - dash - 1), port);
}

// The token that a request for E2B's own servers shows, or proves that its sender has.
Task<std::string> token_shown(const Request& request, const Destination& destination) {
  const bool for_contexts = destination.port == kInterpreterPort && !request.is("POST", "execute");
  if (for_contexts) {
    std::string token = co_await token_of(destination.sandbox_id.value());
    if (!may_send_traffic(request.head(), token)) {
      refuse_traffic();
    }
    co_return token;
  }

  if (std::optional<std::string> token = request.head().field(kAccessTokenField)) {
    co_return std::move(*token);
  }
  const std::optional<Signature> signature = Signature::of(request);
  if (!signature) {
    throw Error(Code::kUnauthenticated,
                "this needs the sandbox's access token, in the header X-Access-Token");
  }
  co_return co_await request.site.signers.find(*signature, destination.sandbox_id);
}

Task<Box> admit(std::string token, const Destination& destination, const std::string& request_id) {
  api::Caller caller = co_await caller_with_token(std::move(token));
  caller.request_id = request_id;

  const std::optional<std::string> id =
      destination.sandbox_id ? destination.sandbox_id : caller.sandbox_id;
  if (!id) {
    throw Error(Code::kInvalidArgument, "name the sandbox, in the header E2b-Sandbox-Id");
  }
  if (caller.sandbox_id && caller.sandbox_id != id) {
    throw Error(Code::kPermissionDenied, "a sandbox's token works only for that sandbox");
  }
  co_return Box(caller, *id);
}

Task<> route_for_daemon(Visit& visit) {
  const Request& request = visit.request;
  if (request.is("POST", "process.Process/*")) {
    return serve_rpc(visit, process_service());
  }
  if (request.is("POST", "filesystem.Filesystem/*")) {
    return serve_rpc(visit, filesystem_service());
  }
  if (request.is("GET", "files")) {
    return download_file(visit);
  }
  if (request.is("POST", "files")) {
    return upload_files(visit);
  }
  if (request.is("GET", "health")) {
    return send_nothing(request.exchange);
  }
  if (request.is("GET", "envs") || request.is("GET", "metrics") ||
      request.is("POST", "files/compose")) {
    throw_left_out("this route of E2B's daemon");
  }
  request.throw_no_route();
}

Task<> route(Visit& visit, std::int64_t port) {
  if (port == kDaemonPort) {
    return route_for_daemon(visit);
  }
  return visit.request.is("POST", "execute") ? execute_code(visit) : serve_contexts(visit);
}

Task<> stand_in(http::Exchange& exchange, Site& site, Destination destination,
                http::AccessLog& access) {
  Request request{
      .exchange = exchange, .site = site, .target = http::parse_target(exchange.request().target)};
  std::string token = co_await token_shown(request, destination);
  Box box = co_await admit(std::move(token), destination, access.request_id());

  Visit visit{.request = request, .box = std::move(box)};
  const api::Sandbox sandbox = co_await visit.box.require_running();
  access.set_tenant(sandbox.tenant);
  co_await visit.box.explain(route(visit, destination.port));
}

Task<> forward_to_app(http::Exchange& exchange, const Site& site, const Box& box,
                      std::int64_t port) {
  const std::function<Task<>(int)> converse = [&exchange, &site, port](int socket) {
    return http::reverse_proxy(exchange, {.socket = socket,
                                          .port = port,
                                          .scheme = site.config.tls ? "https" : "http",
                                          .withheld = {kAccessTokenField, kTrafficTokenField}});
  };
  const bool connected = co_await converse_with(box, port, converse);
  if (!connected) {
    // An SDK looks for these words.
    throw Error(Code::kUnreachable, concat("The sandbox is running but port is not open: ", port));
  }
}

// The target is the app's to read, whatever its form.
Task<> serve_port(http::Exchange& exchange, const Site& site, Destination destination,
                  http::AccessLog& access) {
  const std::string token = co_await token_of(destination.sandbox_id.value());
  const bool has_token = may_send_traffic(exchange.request(), token);
  if (!has_token && !site.config.public_ports) {
    refuse_traffic();
  }

  const Box box = co_await admit(token, destination, access.request_id());
  const api::Sandbox sandbox = co_await box.require_running();
  if (!has_token && !has_label(sandbox, kPublicLabel)) {
    refuse_traffic();
  }
  access.set_tenant(sandbox.tenant);
  co_await box.explain(forward_to_app(exchange, site, box, destination.port));
}

}  // namespace

std::optional<Destination> destination_of(const http::Head& head, std::string_view domain) {
  if (std::optional<Destination> destination = destination_in_host(head, domain)) {
    return destination;
  }
  if (std::optional<std::string> id = head.field("e2b-sandbox-id")) {
    return checked_destination(std::move(*id),
                               head.field("e2b-sandbox-port").value_or(concat(kDaemonPort)));
  }
  if (head.target.starts_with("/files?")) {
    return Destination();
  }
  return std::nullopt;
}

Task<> serve_traffic(http::Exchange& exchange, Site& site, Destination destination,
                     http::AccessLog& access) {
  if (destination.port == kDaemonPort || destination.port == kInterpreterPort) {
    return stand_in(exchange, site, std::move(destination), access);
  }
  return serve_port(exchange, site, std::move(destination), access);
}

}  // namespace cloche::e2b
