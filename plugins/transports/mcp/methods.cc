#include "plugins/transports/mcp/methods.h"

#include <algorithm>

#include "cloche/call.h"
#include "plugins/transports/mcp/tool_call.h"

namespace cloche::mcp {
namespace {

constexpr const char* kCapabilities = R"({"tools":{}})";
constexpr const char* kInstructions =
    "These tools run code in Linux sandboxes. A sandbox sees only the files and hosts that the "
    "operator has shared, which the tools' descriptions list.";

// The tools do not change while a node runs, but it may be restarted with others.
constexpr std::int64_t kFreshMs = 60'000;

wire::Implementation server_info() {
  return {.version = CLOCHE_PLUGIN_VERSION};
}

std::string revision_of(const Request& request, const Peer& peer) {
  const wire::RequestMeta& meta = request.params.meta;
  if (!meta.protocol_version && request.method != "server/discover") {
    if (peer.revision) {
      return *peer.revision;
    }
    if (request.method == "initialize" || request.method == "ping") {
      return std::string(kRevisions[1]);
    }
  }

  if (meta.protocol_version && std::ranges::count(kRevisions, *meta.protocol_version) == 0) {
    throw RpcError::unsupported_version(*meta.protocol_version);
  }
  if (!meta.protocol_version || !meta.client_capabilities) {
    throw RpcError(RpcCode::kInvalidParams,
                   "\"_meta\" needs io.modelcontextprotocol/protocolVersion and "
                   "io.modelcontextprotocol/clientCapabilities, unless you begin with initialize");
  }
  return *meta.protocol_version;
}

std::string initialize(const wire::Params& params, Peer& peer) {
  if (!params.protocol_version) {
    throw RpcError(RpcCode::kInvalidParams, "initialize needs \"protocolVersion\"");
  }

  const std::string_view asked = *params.protocol_version;
  const std::string& revision = peer.revision.emplace(has_handshake(asked) ? asked : kRevisions[1]);
  return encode(wire::InitializeResult{.protocol_version = revision,
                                       .capabilities = {kCapabilities},
                                       .server_info = server_info(),
                                       .instructions = kInstructions});
}

std::string discover() {
  return encode(wire::DiscoverResult{.supported_versions = {kRevisions.begin(), kRevisions.end()},
                                     .capabilities = {kCapabilities},
                                     .instructions = kInstructions});
}

wire::Tool translate(api::Tool tool) {
  return {.name = std::move(tool.name),
          .title = tool.title,
          .description = std::move(tool.description),
          .input_schema = std::move(tool.input_schema),
          .output_schema = std::move(tool.output_schema),
          .annotations = {.title = tool.title,
                          .read_only_hint = tool.read_only,
                          .destructive_hint = tool.destructive && !tool.read_only,
                          .idempotent_hint = tool.idempotent || tool.read_only,
                          .open_world_hint = tool.open_world}};
}

Task<std::string> list_tools(const wire::Params& params, const Peer& peer) {
  if (!params.cursor.value_or("").empty()) {
    throw RpcError(RpcCode::kInvalidParams, "there is only one page, so leave \"cursor\" out");
  }

  api::Tools offer = co_await call(api::toolbox::kList, peer.client);
  wire::ListToolsResult result;
  for (api::Tool& tool : offer.tools) {
    result.tools.push_back(translate(std::move(tool)));
  }
  co_return encode(result);
}

// Adds what a revision without a handshake wants in each result, which is an object with members.
std::string completed(const std::string& result, bool cacheable) {
  wire::Completion completion{.meta = {.server_info = server_info()}};
  if (cacheable) {
    completion.ttl_ms = kFreshMs;
    completion.cache_scope = "private";
  }

  std::string text = encode(completion);
  text.back() = ',';
  return text.append(result, 1);
}

}  // namespace

Task<std::string> answer(const Request& request, Peer& peer) {
  const std::string& method = request.method;
  const std::string revision = revision_of(request, peer);
  const bool handshake = has_handshake(revision);

  if (method == "tools/call") {
    const std::string result = co_await call_tool(request.params, peer, revision);
    co_return handshake ? result : completed(result, false);
  }
  if (method == "tools/list") {
    const std::string result = co_await list_tools(request.params, peer);
    co_return handshake ? result : completed(result, true);
  }
  if (method == "server/discover") {
    co_return completed(discover(), true);
  }
  if (method == "initialize" && handshake) {
    co_return initialize(request.params, peer);
  }
  if (method == "ping" && handshake) {
    co_return "{}";
  }
  throw RpcError(RpcCode::kMethodNotFound,
                 concat("this server offers only tools, and has no method ", quote(method),
                        " in the revision ", revision));
}

}  // namespace cloche::mcp
