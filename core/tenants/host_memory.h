// How much memory the host has for sandboxes.
#pragma once

#include <cstdint>

#include "cloche/wait.h"

namespace cloche::core {

class HostMemory {
 public:
  HostMemory();

  // All of it, or the limit of a cgroup that the node is in.
  [[nodiscard]] std::int64_t total_mb() const { return total_mb_; }

  // What could be used without swapping, as of at most a tenth of a second ago.
  std::int64_t available_mb();

 private:
  std::int64_t total_mb_;
  std::int64_t available_mb_ = 0;
  Clock::time_point measured_;
};

}  // namespace cloche::core
