// A loopback round trip takes about three times as long between two cores as on one, and the
// scheduler may choose either for either server. Pinning makes the choice the same for all.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <vector>

namespace cloche::bench {

// While it lives, the calling thread has one core and the servers' threads share another.
class Pinning {
 public:
  explicit Pinning(std::vector<pid_t> servers);
  Pinning(const Pinning&) = delete;
  Pinning& operator=(const Pinning&) = delete;
  ~Pinning();

 private:
  std::vector<pid_t> servers_;
  cpu_set_t allowed_{};
};

}  // namespace cloche::bench
