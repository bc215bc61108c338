#include "cloche/interruption.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <exception>
#include <thread>

#include "cloche/signals.h"

namespace cloche {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void on_interruption(std::function<void()> clean_up) {
  std::thread([signals = watch_signals(termination_signals()), clean_up = std::move(clean_up)] {
    set_blocking(signals.get(), true);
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

}  // namespace cloche
