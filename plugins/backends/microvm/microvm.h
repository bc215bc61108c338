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
#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm {

class MicrovmBackend : public jail::JailedBackend {
 public:
  using Config = microvm::Config;
  static constexpr auto kProvides = interfaces(api::backend::kInterface, api::doctor::kInterface);
  static constexpr auto kNeeds = interfaces(api::guest::kInterface, api::images::kInterface);

  MicrovmBackend(const api::Setup& setup, const Config& config);

  Task<> start() override;

 protected:
  void on_destroyed(const std::string& handle) override { future_goldens_.erase(handle); }

 private:
  // All that a shape comes to on this host, today.
  struct Design {
    api::Image image;
    Manifest manifest;
  };

  struct Vm {
    std::string handle;
    std::shared_ptr<Vmm> vmm;
  };

  // A VMM that has started and waits for one golden, which its checksum names.
  struct Spare {
    std::string state_sha256;
    Vm vm;
  };

  struct FutureGolden {
    std::shared_ptr<Vmm> vmm;
    Path folder;
    Manifest manifest;
  };

  // microvm.cc
  Task<api::BackendInfo> describe(api::Empty nothing);
  Task<api::Fingerprint> fingerprint(api::Shape shape);
  Task<api::Machine> create(api::MachineOrder order);
  Task<> save_golden(api::MachineHandle machine);
  Task<> anticipate(api::MachineOrder order);

  Task<Design> design_for(api::Shape shape);
  Task<Vm> start_vmm(VmPlan plan);
  Task<Vm> boot(const api::MachineOrder& order, const Design& design);
  Task<Vm> restore(const api::MachineOrder& order, const Design& design);
  Task<> start_spare(VmPlan plan, std::string state_sha256);
  static Task<> greet(const Vm& vm, const api::MachineOrder& order, api::Channel channel);

  // accelerator.cc
  Task<Accelerator> accelerator();
  Task<> choose_accelerator();
  Task<ProbeResult> probe_kvm();
  Task<api::Findings> examine(api::Empty nothing);
  [[nodiscard]] Path probe_entry() const;

  Config config_;
  std::unique_ptr<VmmDriver> driver_;
  Kernel kernel_;
  SharedWork shared_work_{tasks()};
  bool vsock_ = false;
  std::optional<api::Finding> no_kvm_;  // Why not, once the accelerator is chosen.
  std::optional<Accelerator> accelerator_;
  std::deque<Spare> spares_;
  std::map<std::string, FutureGolden> future_goldens_;
};

}  // namespace cloche::microvm
