#include "guest/daemon/children.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "cloche/error.h"

namespace cloche::guest {

Fd take_signals() {
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);

  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  return Fd(check(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch for children"));
}

void acknowledge_child_signals(int fd) {
  signalfd_siginfo signal{};
  [[maybe_unused]] const ssize_t size = ::read(fd, &signal, sizeof signal);
}

}  // namespace cloche::guest
