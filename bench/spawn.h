// Running a baseline's program, with nothing added, unlike a Process.
#pragma once

#include <string>
#include <vector>

namespace cloche::bench {

// Drops its stdout. Throws unless it succeeds.
void spawn_and_wait(const std::vector<std::string>& argv);

}  // namespace cloche::bench
