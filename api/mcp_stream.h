// How `cloche mcp` carries MCP's stdio transport to a node.
//
// It asks for GET /mcp with "Upgrade: tcp", and its ToolSessionSettings in a header. The connection
// then carries lines both ways. Those that begin with the mark are the session's errands, and the
// others are JSON-RPC. The session ends with the connection.
#pragma once

namespace cloche::api::mcp_stream {

inline constexpr const char* kPath = "/mcp";
inline constexpr const char* kSettingsHeader = "cloche-session-settings";  // JSON, in base64.
inline constexpr char kErrandMark = '!';

// The line that stands for the end of stdin. The node answers what is under way, for which it may
// still need errands run, and then closes the connection.
inline constexpr const char* kEndOfInput = "!";

}  // namespace cloche::api::mcp_stream
