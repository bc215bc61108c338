// The baseline for /healthz: the least that a Beast server can do.
#pragma once

#include <sys/types.h>

#include <string>

namespace cloche::bench {

struct BareBeast {
  std::string url;
  pid_t thread = 0;
};

// Serves one connection on loopback, from a thread of its own, until it closes.
BareBeast start_bare_beast();

}  // namespace cloche::bench
