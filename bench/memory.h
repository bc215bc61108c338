// What processes cost in memory, from /proc.
#pragma once

#include <sys/types.h>

#include <vector>

namespace cloche::bench {

// Their anonymous memory, in MiB. A page that forked processes share counts once.
double private_mebibytes(const std::vector<pid_t>& processes);

// All that one process has in memory: now, and at its most.
double resident_mebibytes(pid_t pid);
double peak_mebibytes(pid_t pid);

}  // namespace cloche::bench
