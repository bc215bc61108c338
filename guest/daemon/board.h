// The memory that PID 1 and its workers share. No command inherits it, since exec unmaps it.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>

#include "guest/daemon/egress/names.h"
#include "libs/frames/frames.h"

namespace cloche::guest {

// The most operations that a guest serves at once. Further ones wait.
inline constexpr std::size_t kMaxWorkers = 256;

struct Board {
  struct Seat {
    std::atomic<bool> taken = false;
    std::atomic<bool> idle = false;
    pid_t pid = 0;  // Only PID 1 uses this.
  };

  [[nodiscard]] int idle_workers() const {
    int count = 0;
    for (const Seat& seat : seats) {
      count += static_cast<int>(seat.idle);
    }
    return count;
  }

  std::array<Seat, kMaxWorkers> seats;

  // Nothing but a hello is served until one has come.
  std::atomic<bool> greeted = false;
  std::atomic<bool> has_vsock_key = false;
  std::array<char, 2 * kVsockProofSize> vsock_key{};

  std::atomic<bool> has_volumes = false;  // Writable ones.
  std::atomic<bool> paused = false;
  std::atomic<bool> froze_disks = false;

  std::atomic<bool> has_proxy = false;
  std::atomic<std::uint64_t> roots_tag = 0;
  std::atomic<std::size_t> certificates_tag = 0;
  Names names;
};

}  // namespace cloche::guest
