// Runs a command, relaying its streams until its first process ends.
//
// A timeout or a closed stream kills all that the command started. If it ends by itself, what it
// left in the background lives on.
#pragma once

#include <optional>

#include "guest/daemon/host_stream.h"
#include "guest/daemon/launch.h"

namespace cloche::guest {

// Processes that outlive their command, and still hold its stdout and stderr.
class Background {
 public:
  Background(Child child, int child_signals)
      : child_(std::move(child)), child_signals_(child_signals) {}

  // Discards their output until they close it. Were we to close it, a write would kill them.
  void outlive();

 private:
  Child child_;
  int child_signals_;
};

// Sets `background` if the command leaves processes behind.
wire::Reply run_command(const wire::Exec& command, HostStream& stream, const Guest& guest,
                        int child_signals, std::optional<Background>& background);

}  // namespace cloche::guest
