// The baseline for a transfer over serial: the same machine and kernel, with no jail, no node and
// no multiplexer. Its guest is cloche-bench-init.
#pragma once

#include <optional>

#include "bench/bulk.h"
#include "bench/scratch.h"
#include "cloche/process.h"

namespace cloche::bench {

class RawPort {
 public:
  // Boots a machine like the golden's.
  explicit RawPort(const Path& golden);

  void transfer(const PortOrder& order) const;

 private:
  Scratch folder_;
  std::optional<Process> qemu_;
  Fd port_;
};

}  // namespace cloche::bench
