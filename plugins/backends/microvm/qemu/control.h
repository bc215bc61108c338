// What the backend asks of a running QEMU, as QMP commands.
#pragma once

#include "plugins/backends/microvm/qemu/qmp.h"
#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm {

inline constexpr const char* kQmpSocket = "qmp.sock";

class QemuControl : public VmmControl {
 public:
  QemuControl(const VmmDriver& driver, Path jail_folder)
      : driver_(&driver), jail_folder_(std::move(jail_folder)) {}

  Task<> connect() override;
  [[nodiscard]] VmmVersion version() const override;
  Task<> start(VmPlan plan) override;
  Task<> stop() override;
  Task<> go_on() override;
  Task<> until_stalled() override;
  Task<> save_golden(Path folder) override;
  std::unique_ptr<VmmSnapshot> begin_snapshot(const api::SnapshotOrder& order) override;

  [[nodiscard]] pid_t pid() const { return qmp_.peer(); }

  // Saving has two steps, since the first needs no stopped guest. The second leaves it stopped.
  Task<> offer_state_file(Fd file);
  Task<> save_state();

  Task<bool> has_layer(std::int64_t number);

  // In two steps, so that the second is short. After it, the layer below never changes again.
  Task<> offer_layer(Layer empty);
  Task<> switch_to_layer(std::int64_t number);

  // Copies all overlays into the last, while the guest runs.
  Task<> merge_layers();

 private:
  Task<> migrate(const char* order);
  Task<> report_failure();

  const VmmDriver* driver_;
  Path jail_folder_;
  Qmp qmp_{jail_folder_ / kQmpSocket};
};

}  // namespace cloche::microvm
