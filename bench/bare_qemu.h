// The baseline for a clone: QEMU with no jail and no node, on the same golden snapshot. It runs
// only Cloche's own daemon, and is given no command.
#pragma once

#include <optional>

#include "bench/scratch.h"
#include "cloche/process.h"
#include "libs/mux/multiplexer.h"
#include "plugins/backends/microvm/qemu/command.h"

namespace cloche::bench {

// The golden that a jailed VMM was cloned from.
Path golden_of(pid_t vmm);

// Makes `overlay`, and returns the layers of a disk that starts as the golden's.
std::vector<std::string> layers_over(const Path& golden, const Path& overlay);

class BareQemu {
 public:
  // Prepares its files and sockets.
  explicit BareQemu(Path golden);

  // From starting the process to the guest's answer to a ping.
  void start_and_ping();

  // After that: stops the guest, and saves its CPUs and devices to a file.
  void save_state();

  [[nodiscard]] pid_t pid() const { return process_.value().pid(); }

 private:
  void migrate(const char* command, const Fd& state) const;
  void ping();

  Path golden_;
  Scratch folder_;
  Fds inherited_;
  Fd qmp_;
  Program program_;
  std::optional<Process> process_;
  std::optional<mux::Multiplexer> serial_;
};

}  // namespace cloche::bench
