#include "guest/daemon/offspring.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <thread>

#include "cloche/error.h"
#include "cloche/files.h"
#include "cloche/process.h"
#include "guest/daemon/peek.h"

namespace cloche::guest {
namespace {

constexpr rlim_t kFirstMark = rlim_t{1} << 50U;

// Zero in a worker that is a subreaper.
rlim_t own_mark = 0;

// Only a process's own user may ask, and the real ids are what counts.
bool has_own_mark(pid_t pid) {
  struct stat owner{};
  rlimit limit{};
  const bool known = ::stat(concat("/proc/", pid).c_str(), &owner) == 0 &&
                     ::setresgid(owner.st_gid, 0, 0) == 0 && ::setresuid(owner.st_uid, 0, 0) == 0 &&
                     ::prlimit(pid, RLIMIT_RSS, nullptr, &limit) == 0;
  check(::setresuid(0, 0, 0) | ::setresgid(0, 0, 0), "become root again");
  return known && limit.rlim_max == own_mark;
}

// Of the processes that have not ended.
std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid =
        static_cast<pid_t>(parse_integer(entry.path().filename().native()).value_or(0));
    const std::string stat = pid == 0 ? "" : peek(entry.path() / "stat");
    const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
    if (fields.size() > 1 && fields[0] != "Z") {
      const auto parent = static_cast<pid_t>(parse_integer(fields[1]).value_or(0));
      children.emplace(parent == 1 && has_own_mark(pid) ? ::getpid() : parent, pid);
    }
  }
  return children;
}

void add_children(const std::multimap<pid_t, pid_t>& all, pid_t parent, std::vector<pid_t>& pids) {
  for (auto [next, end] = all.equal_range(parent); next != end; ++next) {
    pids.push_back(next->second);
  }
}

}  // namespace

void claim_offspring() {
  const int result = ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (result < 0 && errno == EINVAL) {
    own_mark = kFirstMark + ::getpid();
  } else {
    check(result, "become a subreaper");
  }
}

bool mark_as_offspring() {
  const rlimit limit{.rlim_cur = own_mark, .rlim_max = own_mark};
  return own_mark == 0 || ::setrlimit(RLIMIT_RSS, &limit) == 0;
}

std::vector<pid_t> offspring_under(pid_t parent) {
  if (own_mark == 0) {
    return children_of(parent);
  }
  std::vector<pid_t> children;
  add_children(children_by_parent(), parent, children);
  return children;
}

std::vector<pid_t> offspring_from(pid_t ancestor) {
  if (own_mark == 0) {
    return family_of(ancestor);
  }

  // A pid that is used again during the scan could close a circle.
  std::multimap<pid_t, pid_t> all = children_by_parent();
  std::vector<pid_t> family{ancestor};
  for (std::size_t next = 0; next < family.size(); ++next) {
    add_children(all, family[next], family);
    all.erase(family[next]);
  }
  return family;
}

bool has_strays() {
  return own_mark != 0 && !offspring_under(::getpid()).empty();
}

// Nothing tells of the end of a process that is not our child.
void kill_offspring() {
  while (has_strays()) {
    for (const pid_t pid : offspring_from(::getpid())) {
      if (const pid_t group = ::getpgid(pid); group > 1 && group != ::getpgrp()) {
        ::kill(-group, SIGKILL);
      }
      if (pid != ::getpid()) {
        ::kill(pid, SIGKILL);
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  kill_descendants();
}

}  // namespace cloche::guest
