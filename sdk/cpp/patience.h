// The deadline of one call, and what can cancel it. All of a call's waiting goes through here.
#pragma once

#include <poll.h>

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>

#include "cloche/client/options.h"
#include "cloche/fd.h"

namespace cloche {

class Patience {
 public:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  explicit Patience(const ClientOptions& options);
  static const Patience& endless();

  // Polls up to two descriptors, and returns whether any is ready within `longest`. Throws
  // kCancelled or kTimeout.
  // NOLINTNEXTLINE(modernize-use-nodiscard): without `longest`, one is always ready.
  bool wait(std::span<pollfd> wanted, Seconds longest = Seconds::max()) const;

 private:
  Clock::time_point start_ = Clock::now();
  Seconds timeout_;
  int cancel_fd_;
  Fd stopped_;  // An eventfd, if there is a stop token.
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace cloche
