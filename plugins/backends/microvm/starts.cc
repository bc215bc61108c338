// From an order to a VM that has had its hello.
#include <algorithm>

#include "cloche/random.h"
#include "libs/frames/frames.h"
#include "libs/jail/blank_disk.h"
#include "libs/snapshot/checksum.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/microvm.h"
#include "plugins/backends/microvm/vm_files.h"

namespace cloche::microvm {
namespace {

constexpr std::size_t kMaxSpares = 4;

// It holds on to the snapshot's files, which may have been deleted.
constexpr auto kSnapshotSpareLife = std::chrono::seconds(30);

// Adds the order's mounts and volumes, and returns those that the guest has yet to mount.
Task<std::vector<api::Drive>> attach_drives(Origin& origin, const api::MachineOrder& order,
                                            const VmmDriver& driver) {
  VmPlan& plan = origin.plan;
  if (plan.drives.size() + order.mounts.size() > kSpareDrives ||
      order.volumes.size() > kVolumeDrives) {
    throw Error(Code::kUnsupported, concat("a microVM takes at most ", kSpareDrives, " mounts and ",
                                           kVolumeDrives, " volumes"));
  }

  std::vector<api::Drive> drives;
  for (const api::Mount& mount : order.mounts) {
    drives.push_back({.index = std::int64_t{kFirstSpareDrive} + std::ssize(plan.drives),
                      .target = mount.target});
    plan.drives.emplace_back(mount.erofs.value());
  }
  for (const api::VolumeOrder& volume : order.volumes) {
    if (std::ssize(plan.volumes) >= origin.build.volumes) {
      const std::size_t index = driver.drive_of_volume(plan.volumes.size(), volume.writable);
      drives.push_back({.index = static_cast<std::int64_t>(index),
                        .target = volume.target,
                        .volume = true,
                        .writable = volume.writable});
    }
    const Path disk = co_await jail::volume_disk(volume);
    plan.volumes.push_back({.file = disk, .writable = volume.writable});
  }
  origin.build.volumes = std::ssize(plan.volumes);

  // One that lies inside another must come after it.
  std::ranges::sort(drives, {}, [](const api::Drive& one) { return Path(one.target); });
  co_return drives;
}

// Any process on the host can dial a guest's vsock port, so the key goes by the private channel.
Task<> greet(api::Greeting greeting, api::Channel channel) {
  greeting.vsock_key = channel.key;
  co_await call(api::guest::kHello, greeting);
  if (channel.key) {
    co_await call(api::guest::kPing, channel);
  }
}

Task<> start_guest(const VmmDriver& driver, VmmControl& control, const Origin& origin) {
  require_loadable(origin, driver, control.version());
  co_await control.start(origin.plan);
}

}  // namespace

Task<api::Machine> MicrovmBackend::create(api::MachineOrder order) {
  Origin origin = co_await origin_for(order);
  const bool restored = origin.plan.state.has_value();
  api::Greeting greeting{
      .hostname = order.id, .for_golden = order.golden_out.has_value(), .waking = order.waking};
  const VmmDriver& vmm = driver(vmm_of(origin.build));
  greeting.drives = co_await attach_drives(origin, order, vmm);

  Vm vm;
  if (const auto spare = std::ranges::find(spares_, origin.key, &Spare::key);
      spare != spares_.end() && order.mounts.empty() && order.volumes.empty()) {
    vm = std::move(spare->vm);
    spares_.erase(spare);
  } else {
    vm = co_await start_vmm(origin, order);
  }

  const Duration limit = seconds(config_.start_seconds);
  co_await bring_up(vm.handle, limit, start_guest(vmm, *vm.control, origin));
  vm.control.reset();

  // A golden holds no key, so until it is saved it is reached through its private channel alone.
  greeting.channel = vmm.private_channel(folder_of(vm.handle));
  api::Channel channel = greeting.channel;
  if (vm.vsock && !order.golden_out) {
    channel = *vm.vsock;
    channel.key = to_hex(random_bytes(2 * kVsockProofSize));
  }
  if (!order.golden_out) {
    mind(vm.handle);
  }
  co_await bring_up(vm.handle, limit, greet(greeting, channel));

  if (order.golden_out) {
    future_goldens_[vm.handle] = {.folder = *order.golden_out, .manifest = origin.golden};
  }
  co_return api::Machine{
      .id = order.id,
      .backend = setup().instance,
      .handle = vm.handle,
      .channel = channel,
      .isolation = isolation_of(origin.build.hardware.accelerator),
      .source = restored || order.shape.snapshot ? api::Source::kClone : api::Source::kCold,
      .image_digest = origin.image.digest,
      .image_config = origin.image.config,
      .disk = api::DiskKind::kDisk,
      .disk_mb = order.shape.disk_mb,
  };
}

// Starting the VMM's process is most of the cost of a clone, and needs no sandbox to be asked for.
Task<> MicrovmBackend::anticipate(api::MachineOrder order) {
  const Origin origin = co_await origin_for(order);
  if (!origin.key.empty() && std::ranges::count(spares_, origin.key, &Spare::key) == 0) {
    co_await shared_work_.join(origin.key, start_spare(origin, order));
  }
}

Task<Origin> MicrovmBackend::origin_for(api::MachineOrder order) {
  Origin origin;
  api::ImageName name{.name = order.shape.image};
  if (const auto& folder = order.shape.snapshot) {
    const snapshot::Manifest manifest = co_await verify_snapshot(*folder);
    const Build fresh = co_await build_for(order.shape, vmm_needed_by(*folder, manifest));
    origin = origin_in(*folder, manifest, fresh);
    name.name = manifest.image_digest;
  } else {
    origin.build = co_await build_for(order.shape, std::nullopt);
    origin.plan.hardware = origin.build.hardware;
  }
  origin.image = co_await call(api::images::kResolve, name);
  if (const auto build = origin.build.image_file;
      build && build != snapshot::build_of(origin.image.erofs)) {
    // Another node has packed the same image, and may have shared its own file.
    name.name = "sha256:" + *build;
    co_await quietly(cloche::keep(call(api::images::kResolve, name), origin.image));
  }
  use_image(origin);
  origin.holds.push_back(Path(origin.image.erofs).parent_path());

  // A snapshot of memory holds its kernel, so the cache need not.
  if (origin.plan.state) {
    co_return origin;
  }
  origin.golden = co_await golden_manifest(order.shape, origin.build, origin.image);
  origin.build.kernel = kernel_.release();

  if (order.golden) {
    const Path golden = *order.golden;
    origin.key = verify_golden(golden, origin.golden.fingerprint).state_sha256;
    origin.plan.state = golden / kStateFile;
    origin.plan.memory = golden / kMemoryFile;
    origin.plan.layers.push_back({.file = golden / kDiskFile});
    origin.holds.push_back(golden);
  } else if (!order.shape.snapshot) {
    const Path blank = co_await jail::blank_disk(setup().cache_dir, order.shape.disk_mb);
    origin.plan.layers.push_back({.file = blank});
    origin.holds.push_back(blank.parent_path());
  }
  co_return origin;
}

Task<MicrovmBackend::Vm> MicrovmBackend::start_vmm(Origin origin, api::MachineOrder order) {
  if (!origin.plan.state) {
    origin.plan.boot = co_await kernel_.boot(origin.plan.hardware.accelerator, "vm");
  }
  const VmmDriver& vmm = driver(vmm_of(origin.build));
  const std::optional<Path> blank_layer = co_await vmm.blank_layer(order.shape.disk_mb);

  Vm vm;
  const auto prepare = [&](const Path& folder) {
    write_build(folder, origin.build);
    const VmPlan plan = order.golden_out
                            ? gather_for_golden(origin.plan, *order.golden_out)
                            : gather(origin.plan, blank_layer, folder, setup().cache_dir);
    Launch launch = vmm.prepare(plan, folder);
    launch.order.spec.holds = origin.holds;
    vm.vsock = launch.vsock;
    return std::move(launch.order);
  };
  vm.handle = co_await launch(prepare);
  vm.control = vmm.control(folder_of(vm.handle));
  co_await bring_up(vm.handle, seconds(config_.start_seconds), vm.control->connect());
  co_return vm;
}

Task<> MicrovmBackend::start_spare(Origin origin, api::MachineOrder order) {
  Vm vm = co_await start_vmm(origin, order);
  tasks().spawn(watch_spare(vm.handle, order.shape.snapshot.has_value()));
  spares_.push_back({.key = std::move(origin.key), .vm = std::move(vm)});

  if (spares_.size() > kMaxSpares) {
    co_await drop_spare(spares_.front().vm.handle);
  }
}

Task<> MicrovmBackend::watch_spare(std::string handle, bool expires) {
  Task<> life = discard(until_ended(handle));
  Task<> wait = expires ? within(kSnapshotSpareLife, "", std::move(life)) : std::move(life);
  co_await quietly(std::move(wait));
  co_await drop_spare(handle);
}

// Does nothing for one that has been taken.
Task<> MicrovmBackend::drop_spare(std::string handle) {
  if (std::erase_if(spares_, [&](const Spare& one) { return one.vm.handle == handle; }) > 0) {
    co_await end_jail(handle);
  }
}

}  // namespace cloche::microvm
