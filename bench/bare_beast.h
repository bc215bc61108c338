// The baseline for /healthz: the least that a Beast server can do.
#pragma once

#include <string>

namespace cloche::bench {

// Serves one connection on loopback, from a thread of its own, until it closes. Returns the URL.
std::string start_bare_beast();

}  // namespace cloche::bench
