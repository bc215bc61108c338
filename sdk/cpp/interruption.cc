#include "sdk/cpp/interruption.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <exception>
#include <mutex>
#include <thread>

#include "cloche/signals.h"

namespace cloche {
namespace {

std::atomic<bool> interrupted = false;

// Held by a DeferredInterruption, and by whoever takes the signal.
std::mutex turn;

Fd watch_interruptions() {
  std::vector<int> signals = termination_signals();
  signals.push_back(SIGQUIT);
  return watch_signals(signals);
}

}  // namespace

void on_interruption(std::function<void()> clean_up) {
  std::thread([signals = watch_interruptions(), clean_up = std::move(clean_up)] {
    pollfd arrival{.fd = signals.get(), .events = POLLIN};
    while (::poll(&arrival, 1, -1) != 1) {
    }
    const std::scoped_lock for_good(turn);
    const int signal = take_signal(signals.get());
    interrupted = true;

    unblock_all_signals();  // A second one ends the process at once.
    try {
      clean_up();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "cloche: %s\n", error.what());
    }
    std::raise(signal);
  }).detach();
}

void yield_to_interruption() {
  while (interrupted) {
    ::pause();
  }
}

DeferredInterruption::DeferredInterruption() {
  turn.lock();
  ::pthread_sigmask(SIG_BLOCK, nullptr, &earlier_mask_);
  signals_ = watch_interruptions();
}

DeferredInterruption::~DeferredInterruption() {
  pollfd arrival{.fd = fd(), .events = POLLIN};
  interrupted = ::poll(&arrival, 1, 0) == 1;
  turn.unlock();
  ::pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
  yield_to_interruption();
}

}  // namespace cloche
