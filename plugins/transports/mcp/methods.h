// What each request means, whatever carried it.
#pragma once

#include "plugins/transports/mcp/rpc.h"

namespace cloche::mcp {

// Gives the JSON of the result, or throws RpcError.
Task<std::string> answer(const Request& request, Peer& peer);

}  // namespace cloche::mcp
