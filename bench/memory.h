// What processes cost in memory, from /proc.
#pragma once

#include <sys/types.h>

#include <vector>

namespace cloche::bench {

std::vector<pid_t> children_of(pid_t pid);

// The process and all its descendants, each after its parent.
std::vector<pid_t> family_of(pid_t pid);

// Their anonymous memory, in MiB. A page that forked processes share counts once.
double private_mebibytes(const std::vector<pid_t>& processes);

}  // namespace cloche::bench
