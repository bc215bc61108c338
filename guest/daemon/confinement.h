// What a daemon on the host's kernel gives up before it reads a single request.
#pragma once

#include "cloche/fd.h"

namespace cloche::guest {

// `filter` holds a seccomp program.
void confine_self(const Fd& filter, bool shares_folders);

}  // namespace cloche::guest
