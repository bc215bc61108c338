// A command that has been started: its streams, and how it ended.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "guest/daemon/guest.h"
#include "guest/daemon/host_stream.h"

namespace cloche::guest {

// Our ends of its streams do not block.
struct Child {
  pid_t pid = 0;
  Fd input;  // Empty if the command has no stdin.
  Fd output;
  Fd errors;  // Empty for a terminal.
};

// Valid until the next call. Closes the pipe at its end.
std::string_view read_pipe(Fd& pipe);

// Takes what a pipe or terminal holds now, and little more, since others may write for ever.
void drain_pipe(Fd& pipe, const std::function<void(std::string_view)>& take);

struct Reaped {
  std::optional<int> status;  // Of the child that was asked about, if it was among them.
  bool others_remain = false;
};

// Reaps every child that has ended.
Reaped reap_children(pid_t wanted = 0);

// Made when a command starts, to describe its end.
class Stopwatch {
 public:
  explicit Stopwatch(const Guest& guest);

  // `status` is from waitpid(), or nothing for a timeout.
  [[nodiscard]] wire::Exit stop(std::optional<int> status) const;

 private:
  const Guest* guest_;
  std::int64_t earlier_oom_kills_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace cloche::guest
