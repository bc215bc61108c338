// Joins our stdin and stdout to a node's MCP stream, and runs the errands that come on it.
// See api/mcp_stream.h.
#pragma once

#include "sdk/cli/errands.h"

namespace cloche::cli {

// Returns when stdin has ended and the node has closed the stream, or when stdout has no reader.
// Throws if the node ends the stream first.
void relay_mcp(Upgraded stream, const Errands& errands);

}  // namespace cloche::cli
