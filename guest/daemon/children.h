// How the daemon's processes hear of their children.
#pragma once

#include "cloche/fd.h"

namespace cloche::guest {

// Blocks every signal that can be blocked. The result is readable while SIGCHLD is pending for the
// process that asks, so forked workers can share it.
Fd take_signals();

void acknowledge_child_signals(int fd);

}  // namespace cloche::guest
