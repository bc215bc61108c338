#include "plugins/backends/microvm/microvm.h"

#include <fcntl.h>

#include "libs/crypto/crypto.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/host_identity.h"
#include "plugins/backends/microvm/qemu/driver.h"

namespace cloche::microvm {
namespace {

// The distribution's kernel does not boot in much less.
constexpr std::int64_t kMinMemoryMb = 192;

constexpr std::int64_t kKvmPreference = 30;
constexpr std::int64_t kEmulatedPreference = 10;

Task<> save_state(std::unique_ptr<VmmControl> control, Path file) {
  co_await control->connect();
  co_await control->offer_state_file(open_file(file, O_WRONLY | O_CREAT | O_EXCL));
  co_await control->save_state();
}

}  // namespace

api::Isolation isolation_of(Accelerator accelerator) {
  return accelerator == Accelerator::kKvm ? api::Isolation::kKvm : api::Isolation::kEmulatedVm;
}

MicrovmBackend::MicrovmBackend(const api::Setup& setup, const Config& config)
    : JailedBackend(setup, "microvm"),
      config_(config),
      driver_(make_qemu_driver(setup)),
      kernel_(setup.cache_dir, setup.support_dir, tasks()) {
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
  const Build build = co_await build_for(shape);
  const api::ImageName name{.name = shape.image};
  const api::Image image = co_await call(api::images::kResolve, name);
  Manifest manifest = co_await golden_manifest(shape, build.hardware, image);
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
      save_state(driver_->control(folder_of(machine.handle)), golden.folder / kStateFile));
  co_await end_jail(machine.handle);

  const auto seal = [&golden] { seal_golden(golden.folder, golden.manifest); };
  co_await blocking(seal);
}

Task<Build> MicrovmBackend::build_for(api::Shape shape) {
  if (shape.memory_mb < kMinMemoryMb) {
    throw Error(Code::kInvalidArgument,
                concat("a microVM needs a memory_mb of at least ", kMinMemoryMb));
  }

  const Accelerator chosen = co_await accelerator();
  co_return Build{.board = kBoard,
                  .hardware = {.accelerator = chosen,
                               .cpus = shape.cpus,
                               .memory_mb = shape.memory_mb,
                               .vsock = vsock_},
                  .cpu = chosen == Accelerator::kKvm ? instruction_sets() : ""};
}

Task<Manifest> MicrovmBackend::golden_manifest(api::Shape shape, Hardware hardware,
                                               api::Image image) {
  const std::string kernel = co_await kernel_.digest();
  co_return Manifest{
      .fingerprint = sha256(concat(kGoldenVersion, encode(hardware), shape.disk_mb, image.digest,
                                   kernel, driver_->identity(), host_identity())),
      .hardware = hardware,
      .image = image.erofs};
}

}  // namespace cloche::microvm

CLOCHE_PLUGIN(cloche::microvm::MicrovmBackend);
