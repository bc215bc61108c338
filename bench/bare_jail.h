// The baseline for a sandbox's whole life: bwrap runs `true` with a sandbox's kinds of mounts, its
// limits and its filter, but with no node and no daemon. bwrap cannot set up cgroups or a disk
// itself, so a keeper does that for it.
#pragma once

#include "bench/scratch.h"
#include "libs/jail/spec.schema.h"

namespace cloche::bench {

class BareJail {
 public:
  // Takes the sizes of a sandbox.
  BareJail(std::int64_t cpus, std::int64_t memory_mb, std::int64_t disk_mb);

  // Returns when all of it has gone. Several threads may call it at once.
  void run_true() const;

 private:
  Scratch scratch_;
  jail::Spec spec_;
  std::optional<Path> blank_disk_;
};

}  // namespace cloche::bench
