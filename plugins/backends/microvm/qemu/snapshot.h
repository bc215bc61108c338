// QEMU's part in a snapshot. The disk gets a new layer, so that the old ones can be shared, and the
// node copies the memory itself, most of it while the guest runs.
#pragma once

#include "plugins/backends/microvm/qemu/control.h"
#include "plugins/backends/microvm/qemu/memory_copy.h"

namespace cloche::microvm {

class QemuSnapshot : public VmmSnapshot {
 public:
  QemuSnapshot(QemuControl& control, const VmmDriver& driver, Path jail_folder,
               api::SnapshotOrder order)
      : control_(&control),
        driver_(&driver),
        jail_folder_(std::move(jail_folder)),
        order_(std::move(order)) {}

  Task<> prepare() override;
  void copy_ahead() override;
  Task<> save_disk() override;
  Task<> save_machine() override;
  void finish() override;

 private:
  Task<> prepare_layer();
  Task<> save_devices();

  QemuControl* control_;
  const VmmDriver* driver_;
  Path jail_folder_;
  api::SnapshotOrder order_;
  Path folder_ = order_.folder;
  std::int64_t next_layer_ = 0;
  std::optional<MemoryCopy> memory_;
};

}  // namespace cloche::microvm
