// E2B's code interpreter. Each context is a kernel of the python tool's kind, on a port of its own
// in the sandbox. The modules in guest/ keep the contexts, and put each cell's events as E2B does.
#pragma once

#include "plugins/transports/e2b/request.h"

namespace cloche::e2b {

Task<> execute_code(Visit& visit);

// The routes under /contexts.
Task<> serve_contexts(Visit& visit);

}  // namespace cloche::e2b
