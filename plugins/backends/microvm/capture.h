// One snapshot of a running VM.
//
// The workload is frozen first, and the guest stopped only for the last pages, its state and its
// disk. After a failure either may still be so, and the caller must undo that.
#pragma once

#include "cloche/api/backend.h"
#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm {

class Capture {
 public:
  Capture(const VmmDriver& driver, Path jail_folder, api::SnapshotOrder order);

  // Leaves the files in the order's folder, for a manifest to be added.
  Task<> run();

  [[nodiscard]] VmmVersion vmm_version() const { return control_->version(); }
  [[nodiscard]] Duration pause() const { return pause_; }

 private:
  Task<> rehearse();
  Task<> pause_guest();
  Task<> fail_when_stalled();
  Task<> save_while_stopped(VmmSnapshot& snapshot);

  Path jail_folder_;
  api::SnapshotOrder order_;
  api::Channel channel_;
  std::unique_ptr<VmmControl> control_;
  Duration pause_{};
};

}  // namespace cloche::microvm
