// The routes that the core answers itself.
#include "cloche/api/http.h"
#include "cloche/clock.h"
#include "plugins/transports/http/routes.h"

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

  selection.labels = selected_labels(request);
  return selection;
}

}  // namespace

std::map<std::string, std::string> selected_labels(const Request& request) {
  std::map<std::string, std::string> labels;
  for (const auto& [name, label] : request.query) {
    if (name != "label") {
      continue;
    }
    const std::size_t equals = label.find('=');
    if (equals == std::string::npos ||
        !labels.emplace(label.substr(0, equals), label.substr(equals + 1)).second) {
      throw Error(Code::kInvalidArgument, concat("the selector ", quote(label),
                                                 " must be label=NAME=VALUE, once for each name"));
    }
  }
  return labels;
}

Task<> create_sandbox(Request& request) {
  api::CreateCall message{.caller = request.caller,
                          .idempotency_key = request.exchange.request().field("idempotency-key"),
                          .mounts = request.site.mounts};
  if (!is_utf8(message.idempotency_key.value_or(""))) {
    throw Error(Code::kInvalidArgument, "the idempotency key is not valid UTF-8");
  }
  message.spec = co_await request.read_json<api::SandboxSpec>();
  co_await request.relay(sandboxes::kCreate, message, 201);
}

Task<> list_sandboxes(Request& request) {
  return request.relay(sandboxes::kList, selection_of(request));
}

Task<> remove_selected(Request& request) {
  return request.relay(sandboxes::kRemoveSelected, selection_of(request));
}

Task<> get_sandbox(Request& request) {
  return request.relay(sandboxes::kGet, {.caller = request.caller, .id = request.id});
}

Task<> remove_sandbox(Request& request) {
  return request.relay(sandboxes::kRemove, {.caller = request.caller, .id = request.id},
                       http::kNoContent);
}

Task<> renew_lease(Request& request) {
  api::LeaseCall message{.caller = request.caller, .id = request.id};
  message.lease = co_await request.read_json<api::Lease>();
  co_await request.relay(sandboxes::kLease, message);
}

Task<> get_egress(Request& request) {
  return request.relay(sandboxes::kGetEgress, {.caller = request.caller, .id = request.id});
}

Task<> set_egress(Request& request) {
  api::EgressCall message{.caller = request.caller, .id = request.id};
  message.egress = co_await request.read_json<api::Egress>();
  co_await request.relay(sandboxes::kSetEgress, message);
}

Task<> create_preview(Request& request) {
  api::PortGrantCall message{.caller = request.caller, .id = request.id};
  message.spec = co_await request.read_json<api::PreviewSpec>();
  const api::PortGrant grant = co_await call(sandboxes::kGrantPort, message);
  if (!request.site.preview_url) {
    throw Error(Code::kUnsupported,
                "this node listens on a Unix socket, which a browser cannot reach; set "
                "plugins.http.preview_listen");
  }

  api::Preview preview{.url = *request.site.preview_url,
                       .port = grant.port,
                       .expires_at = rfc3339(grant.expires_unix_ms)};
  preview.url.replace(preview.url.find("{}"), 2, grant.ticket);
  Task<> response = send_json(request.exchange, 201, encode(preview));
  co_await response;
}

Task<> describe_node(Request& request) {
  return request.relay(sandboxes::kInfo, request.caller);
}

}  // namespace cloche::http_api
