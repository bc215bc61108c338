// Finds where this process may make cgroups.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "libs/jail/spec.schema.h"

namespace cloche::jail {

// For each of cpu, memory and pids that can be had. The arguments are the contents of
// /proc/self/mountinfo and /proc/self/cgroup.
//
// In v1 that is our own cgroup. In v2 a cgroup with processes cannot have limited children, so it
// is the nearest ancestor that we may write to and that can have the memory controller switched on.
// Failing that, if we are alone in our own, we move to a child of it.
std::map<std::string, CgroupParent> find_cgroup_parents(std::string_view mounts,
                                                        std::string_view memberships);

}  // namespace cloche::jail
