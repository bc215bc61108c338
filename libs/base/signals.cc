#include "cloche/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "cloche/error.h"

namespace cloche {

std::vector<int> termination_signals() {
  std::vector<int> signals{SIGTERM};
  for (const int signal : {SIGINT, SIGHUP}) {
    if (struct sigaction action{};
        ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
      signals.push_back(signal);
    }
  }
  return signals;
}

Fd watch_signals(const std::vector<int>& signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) {
    ::sigaddset(&set, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return Fd(check(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "watch for signals"));
}

int take_signal(int fd) {
  signalfd_siginfo signal{};
  return ::read(fd, &signal, sizeof signal) > 0 ? static_cast<int>(signal.ssi_signo) : 0;
}

void block_all_signals() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
}

void unblock_all_signals() {
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace cloche
