#include "cloche/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "cloche/error.h"
#include "cloche/files.h"

namespace cloche {
namespace {

template <class T>
using Destroyer = std::unique_ptr<T, int (*)(T*)>;

}  // namespace

Process::Process(const Program& program) {
  const auto path = find_program(program.argv.at(0));
  if (!path) {
    throw Error(Code::kUnsupported, concat(program.argv[0], " is not installed"));
  }

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  const Destroyer<posix_spawn_file_actions_t> actions_owner(&actions,
                                                            ::posix_spawn_file_actions_destroy);

  // Copy each descriptor out of the way first, so that placing one cannot clobber another.
  const int count = std::max(3, static_cast<int>(program.fds.size()));
  Fds copies;
  for (int target = 0; target < count; ++target) {
    const int fd = std::cmp_less(target, program.fds.size()) ? program.fds[target] : -1;
    if (fd < 0) {
      ::posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    } else {
      copies.emplace_back(check(::fcntl(fd, F_DUPFD_CLOEXEC, count), "copy a descriptor"));
      ::posix_spawn_file_actions_adddup2(&actions, copies.back().get(), target);
    }
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, count);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  const Destroyer<posix_spawnattr_t> attributes_owner(&attributes, ::posix_spawnattr_destroy);

  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const std::vector<char*> argv = c_strings(program.argv);
  const std::vector<char*> env = program.env ? c_strings(*program.env) : std::vector<char*>();
  if (const int error = ::posix_spawn(&pid_, path->c_str(), &actions, &attributes, argv.data(),
                                      program.env ? env.data() : environ)) {
    throw Error::os(error, concat("start ", *path));
  }

  pidfd_ = Fd(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
  if (!pidfd_) {
    const int error = errno;
    ::kill(-pid_, SIGKILL);
    wait();
    throw Error::os(error, concat("watch ", *path));
  }
}

Process::Process(Process&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)), pidfd_(std::move(other.pidfd_)) {}

Process::~Process() {
  if (pid_ != 0) {
    ::kill(-pid_, SIGKILL);
    wait();
  }
}

int Process::wait() {
  int status = 0;
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) {
    pointers.push_back(const_cast<char*>(text.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<pid_t> children_of(pid_t pid) {
  std::vector<pid_t> children;
  std::error_code gone;
  for (std::filesystem::directory_iterator thread(concat("/proc/", pid, "/task"), gone), end;
       thread != end; thread.increment(gone)) {
    const std::string list = try_read_file(thread->path() / "children").value_or("");
    for (const std::string_view word : split(list, " \n")) {
      children.push_back(static_cast<pid_t>(parse_integer(word).value()));
    }
  }
  return children;
}

std::vector<pid_t> family_of(pid_t pid) {
  std::vector<pid_t> family{pid};
  for (std::size_t next = 0; next < family.size(); ++next) {
    const std::vector<pid_t> children = children_of(family[next]);
    family.insert(family.end(), children.begin(), children.end());
  }
  return family;
}

int lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_max);
  return ::setrlimit(resource, &limit);
}

void kill_descendants() {
  // Orphans become our children, so each round reaches one generation deeper. Only we reap them,
  // so no pid can be reused under us. Killing whole groups is what outruns a fork bomb.
  do {
    while (::waitpid(-1, nullptr, WNOHANG | __WALL) > 0) {
    }
    for (const pid_t child : children_of(::getpid())) {
      if (const pid_t group = ::getpgid(child); group > 1 && group != ::getpgrp()) {
        ::kill(-group, SIGKILL);
      }
      ::kill(child, SIGKILL);
    }
  } while (::waitpid(-1, nullptr, __WALL) > 0 || errno == EINTR);
}

}  // namespace cloche
