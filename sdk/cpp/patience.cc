#include "sdk/cpp/patience.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cloche/error.h"

namespace cloche {
namespace {

// A longer wait takes several, since poll() counts in an int.
constexpr Patience::Seconds kLongestPoll = std::chrono::hours(1);

Fd event_for(const std::stop_token& stop) {
  return stop.stop_possible() ? Fd(check(::eventfd(0, EFD_CLOEXEC), "make an eventfd")) : Fd();
}

}  // namespace

Patience::Patience(const ClientOptions& options)
    : timeout_(options.timeout.value_or(Seconds::max())),
      cancel_fd_(options.cancel_fd),
      stopped_(event_for(options.stop)),
      on_stop_(options.stop, [this] { ::eventfd_write(stopped_.get(), 1); }) {}

const Patience& Patience::endless() {
  static const Patience patience{ClientOptions()};
  return patience;
}

bool Patience::wait(std::span<pollfd> wanted, Seconds longest) const {
  std::array<pollfd, 4> events{
      {{.fd = cancel_fd_, .events = POLLIN}, {.fd = stopped_.get(), .events = POLLIN}}};
  std::ranges::copy(wanted, events.begin() + 2);

  const Clock::time_point began = Clock::now();
  while (true) {
    const Clock::time_point now = Clock::now();
    const Seconds of_call = timeout_ - (now - start_);
    const Seconds of_wait = longest - (now - began);
    const Seconds left = std::max(std::min({of_call, of_wait, kLongestPoll}), Seconds::zero());
    const int ready = ::poll(events.data(), 2 + wanted.size(),
                             static_cast<int>(std::ceil(left.count() * std::milli::den)));

    if (events[0].revents != 0 || events[1].revents != 0) {
      throw Error(Code::kCancelled, "the call was cancelled");
    }
    if (of_call <= Seconds::zero()) {
      throw Error(Code::kTimeout, concat("the call took longer than its timeout of ",
                                         std::llround(timeout_.count() * std::milli::den), " ms"));
    }
    if (ready > 0 || of_wait <= Seconds::zero()) {
      std::copy_n(events.begin() + 2, wanted.size(), wanted.begin());
      return ready > 0;
    }
  }
}

}  // namespace cloche
