// tools/call, with its notifications of progress.
#pragma once

#include "plugins/transports/mcp/rpc.h"

namespace cloche::mcp {

// How long a call may go without a sign of life. Clients restart their timeouts on each.
inline constexpr auto kHeartbeat = std::chrono::seconds(5);

Task<std::string> call_tool(const wire::Params& params, const Peer& peer, std::string revision);

}  // namespace cloche::mcp
