// The `microvm` backend: cloche-guest on a kernel of its own, in a jailed VMM.
#pragma once

#include <deque>
#include <map>

#include "cloche/api/doctor.h"
#include "cloche/api/guest.h"
#include "cloche/api/images.h"
#include "libs/jail/jailed_backend.h"
#include "plugins/backends/microvm/config.schema.h"
#include "plugins/backends/microvm/kernel.h"
#include "plugins/backends/microvm/origin.h"

namespace cloche::microvm {

api::Isolation isolation_of(Accelerator accelerator);

class MicrovmBackend : public jail::JailedBackend {
 public:
  using Config = microvm::Config;
  static constexpr auto kProvides = interfaces(api::backend::kInterface, api::doctor::kInterface);
  static constexpr auto kNeeds = interfaces(api::guest::kInterface, api::images::kInterface);

  MicrovmBackend(const api::Setup& setup, const Config& config);

  Task<> start() override;

 protected:
  void on_adopted(const std::string& handle) override;
  void on_destroyed(const std::string& handle) override;

 private:
  struct Vm {
    std::string handle;
    std::unique_ptr<VmmControl> control;
    std::optional<api::Channel> vsock;
  };

  // A VMM that has started, and waits for the state of one Origin.
  struct Spare {
    std::string key;
    Vm vm;
  };

  struct FutureGolden {
    Path folder;
    Manifest manifest;
  };

  // microvm.cc
  Task<api::BackendInfo> describe(api::Empty nothing);
  Task<api::Fingerprint> fingerprint(api::Shape shape);
  Task<> save_golden(api::MachineHandle machine);
  Task<Build> build_for(api::Shape shape, std::optional<Vmm> needed);
  Task<Manifest> golden_manifest(api::Shape shape, Build build, api::Image image);
  [[nodiscard]] const VmmDriver& driver(Vmm vmm) const;
  [[nodiscard]] const VmmDriver& driver_of(const std::string& handle) const;

  // starts.cc
  Task<api::Machine> create(api::MachineOrder order);
  Task<> anticipate(api::MachineOrder order);
  Task<Origin> origin_for(api::MachineOrder order);
  Task<Vm> start_vmm(Origin origin, api::MachineOrder order);
  Task<> start_spare(Origin origin, api::MachineOrder order);
  Task<> watch_spare(std::string handle, bool expires);
  Task<> drop_spare(std::string handle);

  // snapshots.cc
  Task<api::SnapshotReport> take_snapshot(api::SnapshotOrder order);
  Task<> resume(api::MachineHandle machine);
  Task<> flush(api::MachineHandle machine);
  Task<api::SnapshotReport> capture(api::SnapshotOrder order);
  Task<> recover(std::string handle);
  void mind(const std::string& handle);

  // accelerator.cc
  Task<Accelerator> accelerator();
  Task<> choose_accelerator();
  Task<std::optional<api::Finding>> objection_to_kvm(Vmm vmm);
  Task<ProbeResult> probe_kvm(Vmm vmm);
  Task<api::Findings> examine(api::Empty nothing);

  Config config_;
  std::unique_ptr<VmmDriver> qemu_;
  std::unique_ptr<VmmDriver> firecracker_;
  Kernel kernel_;
  SharedWork shared_work_{tasks()};
  bool vsock_ = false;
  bool vsock_unix_ = false;

  // What is chosen for a fresh VM, and why it is not the better one.
  std::optional<Accelerator> accelerator_;
  Vmm vmm_ = Vmm::kQemu;
  std::optional<api::Finding> no_kvm_;
  std::optional<api::Finding> no_firecracker_;

  std::deque<Spare> spares_;
  std::map<std::string, FutureGolden> future_goldens_;

  // By handle: the task that keeps a VM running. It has the VMM's one control connection.
  std::map<std::string, TaskGroup::Id> minders_;
};

}  // namespace cloche::microvm
