// One snapshot of a running VM.
//
// The workload is frozen first, and the guest stopped only for the last pages, its state and the
// switch to a new layer. After a failure either may still be so, and the caller must undo that.
#pragma once

#include "cloche/api/backend.h"
#include "plugins/backends/microvm/memory_copy.h"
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
  Task<std::int64_t> prepare_layer();
  Task<> rehearse();
  Task<> pause_guest();
  Task<> fail_when_stalled();
  Task<> save_while_stopped(MemoryCopy& memory, std::int64_t next_layer);
  Task<> save_devices(std::int64_t next_layer);

  const VmmDriver* driver_;
  Path jail_folder_;
  api::SnapshotOrder order_;
  Path folder_ = order_.folder;
  api::Channel channel_ = driver_->private_channel(jail_folder_);
  std::unique_ptr<VmmControl> control_ = driver_->control(jail_folder_);
  Duration pause_{};
};

}  // namespace cloche::microvm
