// MCP's Streamable HTTP transport: a POST for each message, answered with JSON or with events.
//
// Nothing is kept between requests. The session id of an older revision only says whose requests a
// cancellation means, so it stays good when the node restarts.
#pragma once

#include "cloche/api/mcp.h"
#include "plugins/transports/mcp/dispatcher.h"

namespace cloche::mcp {

Task<> answer_post(const api::HttpRequest& http, int socket, Dispatcher& dispatcher);

// Answers with a JSON-RPC error that has no id.
Task<> refuse_request(int socket, api::HttpHead head, const std::string& message);

}  // namespace cloche::mcp
