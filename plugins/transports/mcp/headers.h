// The HTTP headers of MCP. Each check throws RpcError.
#pragma once

#include "cloche/api/mcp.h"
#include "plugins/transports/mcp/rpc.h"

namespace cloche::mcp {

inline constexpr const char* kVersionHeader = "mcp-protocol-version";
inline constexpr const char* kSessionHeader = "mcp-session-id";

std::optional<std::string> header(const api::HttpRequest& http, const std::string& name);

// A page that a browser has loaded from elsewhere must not reach the node, even by a name that was
// made to resolve to it.
bool is_allowed_origin(const std::string& origin, const std::vector<std::string>& others);

// Without a handshake, headers repeat parts of the body for proxies to route by, and must agree.
Task<> check_headers(const api::HttpRequest& http, const Request& request,
                     const api::ToolClient& client);

}  // namespace cloche::mcp
