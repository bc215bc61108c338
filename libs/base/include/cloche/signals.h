// Taking signals as events rather than as interruptions.
#pragma once

#include <vector>

#include "cloche/fd.h"

namespace cloche {

// SIGTERM, and SIGINT and SIGHUP unless they are being ignored, as under nohup.
std::vector<int> termination_signals();

// Blocks them in this thread and in those that it starts. The result does not block, and is
// readable while one is pending for the process that asks.
Fd watch_signals(const std::vector<int>& signals);

// Takes one that is pending. Zero if there is none.
int take_signal(int fd);

void block_all_signals();
void unblock_all_signals();

}  // namespace cloche
