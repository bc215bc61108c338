// What processes cost in memory, from /proc.
#pragma once

#include <sys/types.h>

#include <vector>

namespace cloche::bench {

// Their anonymous memory, in MiB. A page that forked processes share counts once.
double private_mebibytes(const std::vector<pid_t>& processes);

// How much of a guest's memory its VMM holds, which is taken to be that process's largest mapping.
double guest_mebibytes(pid_t vmm);

// All that one process has in memory: now, and at its most.
double resident_mebibytes(pid_t pid);
double peak_mebibytes(pid_t pid);

}  // namespace cloche::bench
