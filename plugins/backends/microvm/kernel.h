// The guest kernel and its initrd, fetched and packed on first use.
//
//   kernels/v2/debian-cloud/   vmlinux, release and modules/; remove it to get the current kernel
//   initrds/v1/DIGEST/         initrd, for one kernel and one cloche-guest
#pragma once

#include <optional>
#include <string>

#include "cloche/concurrency.h"
#include "plugins/backends/microvm/boot_line.h"
#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm {

class Kernel {
 public:
  Kernel(Path cache_dir, Path support_dir, TaskGroup& tasks)
      : cache_dir_(std::move(cache_dir)), support_dir_(std::move(support_dir)), work_(tasks) {}

  // Covers the kernel and the daemon.
  Task<std::string> digest();

  // As `uname -r` gives it. Known after digest().
  [[nodiscard]] const std::string& release() const { return release_; }

  // `mode` is the argument of cloche-guest.
  Task<Boot> boot(Accelerator accelerator, std::string mode);

 private:
  Task<> prepare();
  [[nodiscard]] Path kernel_dir() const { return cache_dir_ / kKernelFolder; }
  [[nodiscard]] Path initrd_dir(const std::string& digest) const {
    return cache_dir_ / "initrds/v1" / digest;
  }

  Path cache_dir_;
  Path support_dir_;
  SharedWork work_;
  std::string digest_;
  std::string release_;
};

}  // namespace cloche::microvm
