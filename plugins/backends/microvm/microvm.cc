#include "plugins/backends/microvm/microvm.h"

#include "libs/crypto/crypto.h"
#include "libs/snapshot/checksum.h"
#include "plugins/backends/microvm/firecracker/driver.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/host_identity.h"
#include "plugins/backends/microvm/qemu/driver.h"

namespace cloche::microvm {
namespace {

// The distribution's kernel does not boot in much less.
constexpr std::int64_t kMinMemoryMb = 192;

constexpr std::int64_t kKvmPreference = 30;
constexpr std::int64_t kEmulatedPreference = 10;

Task<> save_state(std::unique_ptr<VmmControl> control, Path folder) {
  co_await control->connect();
  co_await control->save_golden(std::move(folder));
}

}  // namespace

api::Isolation isolation_of(Accelerator accelerator) {
  return accelerator == Accelerator::kKvm ? api::Isolation::kKvm : api::Isolation::kEmulatedVm;
}

MicrovmBackend::MicrovmBackend(const api::Setup& setup, const Config& config)
    : JailedBackend(setup, "microvm"),
      config_(config),
      qemu_(make_qemu_driver(setup)),
      firecracker_(firecracker::make_driver(config.firecracker.find('/') == std::string::npos
                                                ? Path(config.firecracker)
                                                : setup.config_dir / Path(config.firecracker))),
      kernel_(setup.cache_dir, setup.support_dir, tasks()) {
  if (const auto absence = qemu_->absence(); absence && firecracker_->absence()) {
    throw Error(Code::kUnsupported, *absence);
  }

  serve(api::backend::kDescribe, &MicrovmBackend::describe);
  serve(api::backend::kFingerprint, &MicrovmBackend::fingerprint);
  serve(api::backend::kCreate, &MicrovmBackend::create);
  serve(api::backend::kSaveGolden, &MicrovmBackend::save_golden);
  serve(api::backend::kAnticipate, &MicrovmBackend::anticipate);
  serve(api::backend::kSnapshot, &MicrovmBackend::take_snapshot);
  serve(api::backend::kResume, &MicrovmBackend::resume);
  serve(api::backend::kFlush, &MicrovmBackend::flush);
  serve(api::doctor::kExamine, &MicrovmBackend::examine);
}

Task<> MicrovmBackend::start() {
  co_await require_transport("serial");
  vsock_ = co_await has_transport("vsock");
  vsock_unix_ = co_await has_transport(firecracker::kTransport);
  co_await JailedBackend::start();
}

Task<api::BackendInfo> MicrovmBackend::describe(api::Empty /*nothing*/) {
  const Accelerator chosen = co_await accelerator();
  co_return api::BackendInfo{
      .name = setup().instance,
      .isolation = isolation_of(chosen),
      .preference = chosen == Accelerator::kKvm ? kKvmPreference : kEmulatedPreference,
      .capabilities = {.golden_snapshots = true,
                       .users = true,
                       .erofs_mounts = true,
                       .snapshots = api::Contents::kMemory,
                       .volumes = true,
                       .bounded_volumes = true},
  };
}

Task<api::Fingerprint> MicrovmBackend::fingerprint(api::Shape shape) {
  const Build build = co_await build_for(shape, std::nullopt);
  const api::ImageName name{.name = shape.image};
  const api::Image image = co_await call(api::images::kResolve, name);
  Manifest manifest = co_await golden_manifest(shape, build, image);
  co_return api::Fingerprint{.digest = std::move(manifest.fingerprint)};
}

Task<> MicrovmBackend::save_golden(api::MachineHandle machine) {
  const auto found = future_goldens_.extract(machine.handle);
  if (!found) {
    throw Error(Code::kInvalidArgument, "the machine was not created with golden_out");
  }

  const FutureGolden& golden = found.mapped();
  co_await bring_up(
      machine.handle, seconds(config_.start_seconds),
      save_state(driver_of(machine.handle).control(folder_of(machine.handle)), golden.folder));
  co_await end_jail(machine.handle);

  const auto seal = [&golden] { seal_golden(golden.folder, golden.manifest); };
  co_await blocking(seal);
}

Task<Build> MicrovmBackend::build_for(api::Shape shape, std::optional<Vmm> needed) {
  if (shape.memory_mb < kMinMemoryMb) {
    throw Error(Code::kInvalidArgument,
                concat("a microVM needs a memory_mb of at least ", kMinMemoryMb));
  }

  const Accelerator chosen = co_await accelerator();
  const Vmm vmm = needed.value_or(firecracker::can_run(shape) ? vmm_ : Vmm::kQemu);
  if (const auto absence = driver(vmm).absence()) {
    throw Error(needed ? Code::kConflict : Code::kUnsupported,
                concat("the sandbox needs ", name_of(vmm), ", but ", *absence));
  }
  co_return Build{.board = kBoard,
                  .hardware = {.accelerator = chosen,
                               .cpus = shape.cpus,
                               .memory_mb = shape.memory_mb,
                               .vsock = vsock_ && vmm == Vmm::kQemu},
                  .cpu = chosen == Accelerator::kKvm ? instruction_sets() : "",
                  .driver = vmm};
}

Task<Manifest> MicrovmBackend::golden_manifest(api::Shape shape, Build build, api::Image image) {
  const std::string kernel = co_await kernel_.digest();
  co_return Manifest{
      .fingerprint = sha256(concat(kGoldenVersion, encode(build.hardware), shape.disk_mb,
                                   image.digest, snapshot::build_of(image.erofs), kernel,
                                   driver(vmm_of(build)).identity(), host_identity())),
      .hardware = build.hardware,
      .image = image.erofs};
}

const VmmDriver& MicrovmBackend::driver(Vmm vmm) const {
  return vmm == Vmm::kFirecracker ? *firecracker_ : *qemu_;
}

const VmmDriver& MicrovmBackend::driver_of(const std::string& handle) const {
  return driver(vmm_of(read_build(folder_of(handle)).value_or(Build())));
}

}  // namespace cloche::microvm

CLOCHE_PLUGIN(cloche::microvm::MicrovmBackend);
