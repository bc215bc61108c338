// MCP's stdio transport, on the connection of a `cloche mcp`. See api/mcp_stream.h.
#pragma once

#include "cloche/api/mcp.h"
#include "plugins/transports/mcp/dispatcher.h"

namespace cloche::mcp {

// Returns when the client has ended the stream, and its sandboxes are gone.
Task<> serve_stream(const api::HttpRequest& http, int socket, Dispatcher& dispatcher);

}  // namespace cloche::mcp
