// Child processes. They start from an argument list, with only the descriptors given to them.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "cloche/fd.h"

namespace cloche {

// Where a sandbox's programs are looked for, unless its image says.
inline constexpr const char* kDefaultPath =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// A shell's exit codes for a program that it could not start.
inline constexpr int kExitCannotRun = 126;
inline constexpr int kExitNotFound = 127;

struct Program {
  // The first is a path, or a name for find_program.
  std::vector<std::string> argv;

  // The child's descriptor N is a copy of fds[N]. With -1, and for a missing one of the first
  // three, it is /dev/null.
  std::vector<int> fds;

  // NAME=value. Without it, the child gets ours.
  std::optional<std::vector<std::string>> env;
};

// A child in a session of its own. The destructor kills its process group and reaps it.
class Process {
 public:
  explicit Process(const Program& program);
  Process(Process&& other) noexcept;
  Process& operator=(Process&&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }

  // Becomes readable when the child has ended.
  [[nodiscard]] int ended_fd() const { return pidfd_.get(); }

  // Blocks until it has ended. Returns its exit status, or 128+N for signal N.
  int wait();

  // Lets it run on without an owner.
  void detach() { pid_ = 0; }

 private:
  pid_t pid_ = 0;
  Fd pidfd_;
};

// The strings as exec wants them. The result points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

// Empty for a process that has gone.
std::vector<pid_t> children_of(pid_t pid);

// The process and all its descendants, each after its parent.
std::vector<pid_t> family_of(pid_t pid);

// Sets both limits of ours to `most`, or to the hard one if that is lower. Returns as setrlimit
// does, and makes only system calls.
int lower_limit(int resource, rlim_t most);

// For a subreaper: kills and reaps every descendant, however it has detached itself.
void kill_descendants();

}  // namespace cloche
