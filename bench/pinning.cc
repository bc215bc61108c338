#include "bench/pinning.h"

#include "cloche/error.h"

namespace cloche::bench {
namespace {

constexpr pid_t kThisThread = 0;

void pin(pid_t thread, int cpu) {
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  check(::sched_setaffinity(thread, sizeof only, &only), "pin a thread");
}

}  // namespace

Pinning::Pinning(std::vector<pid_t> servers) : servers_(std::move(servers)) {
  check(::sched_getaffinity(kThisThread, sizeof allowed_, &allowed_), "list the CPUs");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed_)) {
      cpus.push_back(cpu);
    }
  }

  pin(kThisThread, cpus.front());
  for (const pid_t server : servers_) {
    pin(server, cpus.back());
  }
}

Pinning::~Pinning() {
  ::sched_setaffinity(kThisThread, sizeof allowed_, &allowed_);
  for (const pid_t server : servers_) {
    ::sched_setaffinity(server, sizeof allowed_, &allowed_);
  }
}

}  // namespace cloche::bench
