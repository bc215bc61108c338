#include "plugins/backends/microvm/qemu/driver.h"

#include "cloche/cache.h"
#include "cloche/program.h"
#include "cloche/sockets.h"
#include "libs/jail/syscall_filter.h"
#include "plugins/backends/microvm/qemu/command.h"
#include "plugins/backends/microvm/qemu/control.h"
#include "plugins/backends/microvm/qemu/vhost_vsock.h"

namespace cloche::microvm {
namespace {

namespace fs = std::filesystem;
using jail::Access;

constexpr const char* kQmpSocket = "qmp.sock";
constexpr const char* kSerialSocket = "serial.sock";
constexpr int kSeccompFd = kVsockFd + 1;

// Beyond the guest's memory: QEMU itself, its translated code, and the cache of its disks.
constexpr std::int64_t kOverheadMb = 384;
constexpr std::int64_t kMaxThreads = 256;

// Gives the jail a file, and returns its path there.
std::string grant(jail::Spec& spec, Access access, const Path& source, std::string_view name) {
  spec.grants.push_back({.access = access, .source = source, .target = concat("/vm/", name)});
  return spec.grants.back().target;
}

Access access_for(bool writable) {
  return writable ? Access::kWrite : Access::kRead;
}

QemuMachine grant_files(jail::Spec& spec, const VmPlan& plan) {
  QemuMachine machine{.hardware = plan.hardware};
  if (plan.boot) {
    machine.kernel = grant(spec, Access::kRead, plan.boot->kernel, "kernel");
    machine.initrd = grant(spec, Access::kRead, plan.boot->initrd, "initrd");
    machine.command_line = plan.boot->command_line;
  }
  if (plan.image) {
    machine.image = grant(spec, Access::kRead, *plan.image, "image");
  }
  if (plan.memory) {
    machine.memory = grant(spec, access_for(plan.writes_memory), *plan.memory, "memory");
  }

  for (const Layer& layer : plan.layers) {
    const Access access = access_for(&layer == &plan.layers.back());
    machine.layers.push_back(grant(spec, access, layer.file, concat("layer", layer.number)));
  }
  for (const Path& drive : plan.drives) {
    machine.drives.push_back(
        grant(spec, Access::kRead, drive, concat("drive", machine.drives.size())));
  }
  for (const VolumeDrive& volume : plan.volumes) {
    const std::string name = concat("volume", machine.volumes.size());
    machine.volumes.push_back({.path = grant(spec, access_for(volume.writable), volume.file, name),
                               .writable = volume.writable});
  }

  if (plan.hardware.accelerator == Accelerator::kKvm) {
    spec.grants.push_back({.access = Access::kDevice, .source = "/dev/kvm", .target = "/dev/kvm"});
  }
  return machine;
}

jail::Spec confinement(const Path& program, const Hardware& hardware) {
  return {
      .limits = {.cpus = hardware.cpus + 1,
                 .memory_bytes = (hardware.memory_mb + kOverheadMb) << 20,
                 .tasks = kMaxThreads},
      .bwrap_options = {"--ro-bind", "/usr", "/usr", "--symlink", "usr/lib", "/lib", "--symlink",
                        "usr/lib64", "/lib64", "--remount-ro", "/", "--hostname", "vmm",
                        "--cap-drop", "ALL", "--seccomp", concat(kSeccompFd)},
      .argv = {program, "-sandbox",
               "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny"},
  };
}

class QemuDriver : public VmmDriver {
 public:
  QemuDriver(Path program, const api::Setup& setup)
      : program_(std::move(program)),
        shim_(Path(setup.support_dir) / kShimFile),
        overlays_(Path(setup.cache_dir) / "overlays/v1") {}

  [[nodiscard]] std::string identity() const override {
    // A change to the command line can change the machine too.
    const QemuMachine sample{.image = "image", .layers = {"base", "overlay"}};
    return concat(program_, " ", fs::file_size(program_), " ",
                  fs::last_write_time(program_).time_since_epoch().count(), " ",
                  join(qemu_arguments(sample), " "));
  }

  [[nodiscard]] Task<Path> blank_layer(std::int64_t megabytes) const override {
    constexpr const char* kFile = "overlay.qcow2";
    const Path entry = overlays_ / concat(megabytes, "M");
    if (const auto draft = co_await CacheDraft::unless_present(entry)) {
      const std::vector<std::string> argv =
          overlay_command(draft->folder() / kFile, megabytes << 20);
      co_await run_program(argv, draft->lock());
      co_await draft->publish(entry);
    }
    co_return entry / kFile;
  }

  [[nodiscard]] Launch prepare(const VmPlan& plan, const Path& folder) const override {
    Launch launch{.order = {.spec = confinement(program_, plan.hardware)}};
    jail::Spec& spec = launch.order.spec;
    QemuMachine machine = grant_files(spec, plan);
    if (plan.memory && !plan.writes_memory) {
      const std::string shim = grant(spec, Access::kProgram, shim_, "shim.so");
      spec.bwrap_options.insert(
          spec.bwrap_options.end(),
          {"--setenv", "LD_PRELOAD", shim, "--setenv", kShimVariable, machine.memory});
    }

    VhostVsock vsock;
    if (plan.hardware.vsock) {
      vsock = open_vhost_vsock();
      machine.context_id = vsock.context_id;
      launch.vsock = {.transport = "vsock", .address = concat(vsock.context_id)};
    }

    // QEMU gets its sockets ready-made, so it needs no folder to write in.
    Fds& fds = launch.order.fds;
    fds.push_back(listen_unix(folder / kQmpSocket));
    fds.push_back(listen_unix(folder / kSerialSocket));
    fds.push_back(std::move(vsock.device));
    fds.push_back(make_memory_file("seccomp", jail::seccomp_program()));

    const std::vector<std::string> arguments = qemu_arguments(machine);
    spec.argv.insert(spec.argv.end(), arguments.begin(), arguments.end());
    return launch;
  }

  [[nodiscard]] std::unique_ptr<VmmControl> control(const Path& folder) const override {
    return make_qemu_control(folder / kQmpSocket);
  }

  [[nodiscard]] api::Channel private_channel(const Path& folder) const override {
    return {.transport = "serial", .address = folder / kSerialSocket};
  }

 private:
  Path program_;
  Path shim_;
  Path overlays_;
};

}  // namespace

std::unique_ptr<VmmDriver> make_qemu_driver(const api::Setup& setup) {
  const std::optional<Path> program = find_program(kQemuProgram);
  if (!program || !find_program("qemu-img")) {
    throw Error(Code::kUnsupported,
                "QEMU is not installed; install the packages qemu-system-x86 and qemu-utils");
  }

  const Path real = fs::canonical(*program);
  if (!real.native().starts_with("/usr/")) {
    throw Error(Code::kUnsupported, concat(real,
                                           " is outside /usr, which is all of the host that a "
                                           "VMM's jail sees; put a QEMU from there first in PATH"));
  }
  return std::make_unique<QemuDriver>(real, setup);
}

}  // namespace cloche::microvm
