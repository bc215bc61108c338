#include "plugins/backends/microvm/microvm.h"

#include <algorithm>

#include "cloche/random.h"
#include "libs/crypto/crypto.h"
#include "libs/frames/frames.h"
#include "libs/jail/blank_disk.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/host_identity.h"
#include "plugins/backends/microvm/qemu/driver.h"

namespace cloche::microvm {
namespace {

// The distribution's kernel does not boot in much less.
constexpr std::int64_t kMinMemoryMb = 192;

constexpr std::size_t kMaxSpares = 4;
constexpr std::int64_t kKvmPreference = 30;
constexpr std::int64_t kEmulatedPreference = 10;

api::Isolation isolation_of(Accelerator accelerator) {
  return accelerator == Accelerator::kKvm ? api::Isolation::kKvm : api::Isolation::kEmulatedVm;
}

std::vector<Path> drives_of(const api::MachineOrder& order) {
  if (order.mounts.size() > kSpareDrives) {
    throw Error(Code::kUnsupported, concat("a microVM takes at most ", kSpareDrives, " mounts"));
  }

  std::vector<Path> drives;
  drives.reserve(order.mounts.size());
  for (const api::Mount& mount : order.mounts) {
    drives.emplace_back(mount.erofs.value());
  }
  return drives;
}

}  // namespace

MicrovmBackend::MicrovmBackend(const api::Setup& setup, const Config& config)
    : JailedBackend(setup),
      config_(config),
      driver_(make_qemu_driver(setup.support_dir)),
      kernel_(setup.cache_dir, setup.support_dir, tasks()) {
  serve(api::backend::kDescribe, &MicrovmBackend::describe);
  serve(api::backend::kFingerprint, &MicrovmBackend::fingerprint);
  serve(api::backend::kCreate, &MicrovmBackend::create);
  serve(api::backend::kSaveGolden, &MicrovmBackend::save_golden);
  serve(api::backend::kAnticipate, &MicrovmBackend::anticipate);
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
      .capabilities = {.golden_snapshots = true, .users = true, .erofs_mounts = true},
  };
}

Task<api::Fingerprint> MicrovmBackend::fingerprint(api::Shape shape) {
  Design design = co_await design_for(shape);
  co_return api::Fingerprint{.digest = std::move(design.manifest.fingerprint)};
}

Task<api::Machine> MicrovmBackend::create(api::MachineOrder order) {
  const Design design = co_await design_for(order.shape);
  Task<Vm> starting = order.golden ? restore(order, design) : boot(order, design);
  const Vm vm = co_await starting;

  // A golden holds no key, so until it is saved it is reached through the serial port alone.
  api::Channel channel = vm.vmm->private_channel();
  if (design.manifest.hardware.vsock && !order.golden_out) {
    channel = vm.vmm->vsock_channel();
    channel.key = to_hex(random_bytes(2 * kVsockProofSize));
  }
  co_await bring_up(vm.handle, seconds(config_.start_seconds), greet(vm, order, channel));

  if (order.golden_out) {
    future_goldens_[vm.handle] = {
        .vmm = vm.vmm, .folder = *order.golden_out, .manifest = design.manifest};
  }
  co_return api::Machine{
      .id = order.id,
      .backend = setup().instance,
      .handle = vm.handle,
      .channel = channel,
      .isolation = isolation_of(design.manifest.hardware.accelerator),
      .source = order.golden ? api::Source::kClone : api::Source::kCold,
      .image_digest = design.image.digest,
      .image_config = design.image.config,
      .disk = api::DiskKind::kDisk,
      .disk_mb = order.shape.disk_mb,
  };
}

Task<> MicrovmBackend::save_golden(api::MachineHandle machine) {
  const auto found = future_goldens_.extract(machine.handle);
  if (!found) {
    throw Error(Code::kInvalidArgument, "the machine was not created with golden_out");
  }

  const FutureGolden& golden = found.mapped();
  co_await bring_up(machine.handle, seconds(config_.start_seconds), golden.vmm->save());
  co_await end_jail(machine.handle);

  const auto seal = [&golden] { seal_golden(golden.folder, golden.manifest); };
  co_await blocking(seal);
}

// Starting the VMM's process is most of the cost of a clone, and needs no sandbox to be asked for.
Task<> MicrovmBackend::anticipate(api::MachineOrder order) {
  const Design design = co_await design_for(order.shape);
  const Manifest manifest = verify_golden(order.golden.value_or(""), design.manifest.fingerprint);

  if (std::ranges::find(spares_, manifest.state_sha256, &Spare::state_sha256) == spares_.end()) {
    const VmPlan plan{
        .hardware = manifest.hardware, .golden = order.golden, .image = design.image.erofs};
    co_await shared_work_.join(manifest.state_sha256, start_spare(plan, manifest.state_sha256));
  }
}

Task<MicrovmBackend::Design> MicrovmBackend::design_for(api::Shape shape) {
  if (shape.memory_mb < kMinMemoryMb) {
    throw Error(Code::kInvalidArgument,
                concat("a microVM needs a memory_mb of at least ", kMinMemoryMb));
  }

  const api::ImageName name{.name = shape.image};
  api::Image image = co_await call(api::images::kResolve, name);
  const Accelerator chosen = co_await accelerator();
  const std::string kernel = co_await kernel_.digest();

  Manifest manifest{.hardware = {.accelerator = chosen,
                                 .cpus = shape.cpus,
                                 .memory_mb = shape.memory_mb,
                                 .vsock = vsock_},
                    .image = image.erofs};
  manifest.fingerprint = sha256(concat(kGoldenVersion, encode(manifest.hardware), shape.disk_mb,
                                       image.digest, kernel, driver_->identity(), host_identity()));
  co_return Design{.image = std::move(image), .manifest = std::move(manifest)};
}

Task<MicrovmBackend::Vm> MicrovmBackend::start_vmm(VmPlan plan) {
  Vm vm{.vmm = driver_->make(std::move(plan))};
  const auto prepare = [&vm](const Path& folder) { return vm.vmm->prepare(folder); };
  vm.handle = co_await launch(prepare);
  co_await bring_up(vm.handle, seconds(config_.start_seconds), vm.vmm->connect());
  co_return vm;
}

Task<MicrovmBackend::Vm> MicrovmBackend::boot(const api::MachineOrder& order,
                                              const Design& design) {
  VmPlan plan{.hardware = design.manifest.hardware,
              .image = design.image.erofs,
              .golden_out = order.golden_out,
              .drives = drives_of(order)};
  plan.boot = co_await kernel_.boot(plan.hardware.accelerator, "vm");
  plan.blank_disk = co_await jail::blank_disk(setup().cache_dir, order.shape.disk_mb);
  co_return co_await start_vmm(plan);
}

Task<MicrovmBackend::Vm> MicrovmBackend::restore(const api::MachineOrder& order,
                                                 const Design& design) {
  const Path golden = order.golden.value();
  const Manifest manifest = verify_golden(golden, design.manifest.fingerprint);

  Vm vm;
  if (const auto spare = std::ranges::find(spares_, manifest.state_sha256, &Spare::state_sha256);
      spare != spares_.end() && order.mounts.empty()) {
    vm = std::move(spare->vm);
    spares_.erase(spare);
  } else {
    const VmPlan plan{.hardware = manifest.hardware,
                      .golden = golden,
                      .image = design.image.erofs,
                      .drives = drives_of(order)};
    vm = co_await start_vmm(plan);
  }

  co_await bring_up(vm.handle, seconds(config_.start_seconds), vm.vmm->restore());
  co_return vm;
}

Task<> MicrovmBackend::start_spare(VmPlan plan, std::string state_sha256) {
  Vm vm = co_await start_vmm(plan);
  spares_.push_back({.state_sha256 = std::move(state_sha256), .vm = std::move(vm)});

  if (spares_.size() > kMaxSpares) {
    const std::string oldest = spares_.front().vm.handle;
    spares_.pop_front();
    co_await end_jail(oldest);
  }
}

// Any process on the host can dial a guest's vsock port, so the key goes by the private channel.
Task<> MicrovmBackend::greet(const Vm& vm, const api::MachineOrder& order, api::Channel channel) {
  api::Greeting greeting{.channel = vm.vmm->private_channel(),
                         .hostname = order.id,
                         .vsock_key = channel.key,
                         .for_golden = order.golden_out.has_value()};
  for (const api::Mount& mount : order.mounts) {
    greeting.drive_targets.push_back(mount.target);
  }
  co_await call(api::guest::kHello, greeting);
  if (channel.key) {
    co_await call(api::guest::kPing, channel);
  }
}

}  // namespace cloche::microvm

CLOCHE_PLUGIN(cloche::microvm::MicrovmBackend);
