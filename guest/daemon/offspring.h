// All that a worker has started, however it has detached itself.
//
// A worker is the subreaper of those. The gVisor of Debian 12 has no subreapers, so there they
// carry a mark instead: a limit that is inherited, and that no kernel enforces.
#pragma once

#include <sys/types.h>

#include <vector>

namespace cloche::guest {

// A worker calls it once.
void claim_offspring();

// For a child that is about to become a command. It makes only system calls.
bool mark_as_offspring();

// For the worker itself, they include its orphans.
std::vector<pid_t> offspring_under(pid_t parent);

// The process and all its descendants, each after its parent.
std::vector<pid_t> offspring_from(pid_t ancestor);

// Whether there are any that waitpid() does not know of.
bool has_strays();

// Returns once they have all ended.
void kill_offspring();

}  // namespace cloche::guest
