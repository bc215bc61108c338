#include "cloche/client.h"

#include "api/mcp_stream.h"
#include "cloche/random.h"
#include "libs/crypto/crypto.h"
#include "libs/http/target.h"
#include "sdk/cpp/connection.h"

namespace cloche {
namespace {

std::string selecting(const Labels& labels) {
  std::string target = "/v1/sandboxes?";
  for (const auto& [name, value] : labels) {
    target += concat("label=", http::percent_encode(concat(name, "=", value)), "&");
  }
  return target;
}

// Leaves out heartbeats.
Consumer by_lines(const Sink& take) {
  return [&take](const Source& source) {
    std::string pending;
    for (std::string_view piece; !(piece = source()).empty();) {
      pending += piece;
      const std::size_t whole = pending.rfind('\n') + 1;
      for (const std::string_view line : split(std::string_view(pending).substr(0, whole), "\n")) {
        if (line != "{}") {
          take(line);
        }
      }
      pending.erase(0, whole);
    }
  };
}

}  // namespace

Client::Client(NodeAddress address)
    : connection_(std::make_unique<ClientConnection>(std::move(address))) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

const NodeAddress& Client::address() const {
  return connection_->address();
}

void Client::cancel_on(int fd) {
  connection_->cancel_on(fd);
}

void Client::check_health() {
  connection_->request("GET", "/healthz");
}

api::Info Client::info() {
  return decode<api::Info>(connection_->request("GET", "/v1/info"));
}

api::Sandbox Client::create(const api::SandboxSpec& spec) {
  return decode<api::Sandbox>(connection_->request("POST", "/v1/sandboxes", encode(spec)));
}

api::Sandbox Client::get(std::string_view id) {
  return decode<api::Sandbox>(connection_->request("GET", sandbox_target(id)));
}

std::vector<api::Sandbox> Client::list(const Labels& labels) {
  std::vector<api::Sandbox> all;
  for (std::optional<std::string> cursor = "0"; cursor;) {
    const auto page = decode<api::SandboxPage>(connection_->request(
        "GET", concat(selecting(labels), "cursor=", http::percent_encode(*cursor))));
    all.insert(all.end(), page.sandboxes.begin(), page.sandboxes.end());
    cursor = page.next_cursor;
  }
  return all;
}

api::Sandbox Client::lease(std::string_view id, double ttl_seconds) {
  return decode<api::Sandbox>(connection_->request("POST", sandbox_target(id, "/lease"),
                                                   encode(api::Lease{.ttl_seconds = ttl_seconds})));
}

void Client::remove(std::string_view id) {
  connection_->request("DELETE", sandbox_target(id));
}

std::vector<std::string> Client::remove_selected(const Labels& labels) {
  return decode<api::Deleted>(connection_->request("DELETE", selecting(labels))).deleted;
}

api::EgressStatus Client::egress(std::string_view id) {
  return decode<api::EgressStatus>(connection_->request("GET", sandbox_target(id, "/egress")));
}

api::EgressStatus Client::set_egress(std::string_view id, const api::Egress& egress) {
  return decode<api::EgressStatus>(
      connection_->request("PUT", sandbox_target(id, "/egress"), encode(egress)));
}

api::Preview Client::preview(std::string_view id, const api::PreviewSpec& spec) {
  return decode<api::Preview>(
      connection_->request("POST", sandbox_target(id, "/previews"), encode(spec)));
}

std::vector<api::Tool> Client::tools() {
  return decode<api::Tools>(connection_->request("GET", "/v1/tools")).tools;
}

api::ToolResult Client::call_tool(std::string_view name, std::string_view arguments) {
  return decode<api::ToolResult>(
      connection_->request("POST", "/v1/tools/" + http::percent_encode(name), arguments));
}

Upgraded Client::open_mcp_stream(const api::ToolSessionSettings& settings) {
  return connection_->upgrade(
      api::mcp_stream::kPath,
      {{"Upgrade", "tcp"}, {api::mcp_stream::kSettingsHeader, to_base64(encode(settings))}});
}

api::CommandResult Client::exec(std::string_view id, const api::Command& command) {
  return call(id, api::routes::kExec, command);
}

api::CommandResult Client::exec(std::string_view id, const api::Command& command,
                                const CommandStreams& streams) {
  std::optional<api::CommandResult> result;
  const Sink take = [&](std::string_view line) {
    const auto event = read_event<api::ExecEvent>(line);
    deliver_output(event.output, streams.on_output);
    deliver_output(event.error_output, streams.on_error_output);
    if (event.result) {
      result = event.result;
    }
  };

  const RouteCall call(id, api::routes::kExec, command);
  connection_->converse(call.target + "/stream", call.body + "\n", streams.input, by_lines(take));
  if (!result) {
    throw Error(Code::kInternal, "the node ended the stream without a result");
  }
  return *result;
}

std::string Client::send(const RouteCall& call) {
  const std::string reply = connection_->request(call.verb, call.target, call.body);
  return reply.empty() ? "{}" : reply;
}

std::string Client::send(const RouteCall& call, const Producer& produce) {
  return connection_->upload(call.verb, call.target, produce);
}

void Client::receive(const RouteCall& call, const Consumer& consume) {
  connection_->download(call.target, consume);
}

void Client::receive_lines(const RouteCall& call, const Sink& take) {
  connection_->download(call.target, by_lines(take));
}

Upgraded Client::switch_to(const RouteCall& call, Protocol protocol) {
  if (protocol == Protocol::kTcp) {
    return connection_->upgrade(call.target, {{"Upgrade", "tcp"}});
  }
  return connection_->upgrade(call.target, {{"Upgrade", "websocket"},
                                            {"Sec-WebSocket-Version", "13"},
                                            {"Sec-WebSocket-Key", to_base64(random_bytes(16))}});
}

void pour(int fd, const Sink& sink) {
  std::string buffer(kBulkChunkSize, '\0');
  while (const std::size_t size = read_blocking(fd, buffer)) {
    sink({buffer.data(), size});
  }
}

void deliver_output(const std::optional<std::string>& base64, const Sink& sink) {
  if (base64 && sink) {
    sink(from_base64(*base64));
  }
}

}  // namespace cloche
