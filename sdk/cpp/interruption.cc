#include "cloche/interruption.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <exception>
#include <thread>

namespace cloche {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void on_interruption(std::function<void()> clean_up) {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, or in the background of a script, some are meant to be ignored.
    if (struct sigaction action{};
        ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
      ::sigaddset(&signals, signal);
    }
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::thread([signals, clean_up = std::move(clean_up)] {
    int signal = 0;
    ::sigwait(&signals, &signal);
    interrupted = true;

    // From here on, a second one ends the process at once.
    ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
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
