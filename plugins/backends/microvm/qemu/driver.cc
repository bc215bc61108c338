#include "plugins/backends/microvm/qemu/driver.h"

#include "cloche/cache.h"
#include "cloche/program.h"
#include "cloche/sockets.h"
#include "libs/jail/syscall_filter.h"
#include "plugins/backends/microvm/qemu/command.h"
#include "plugins/backends/microvm/qemu/control.h"
#include "plugins/backends/microvm/qemu/vhost_vsock.h"
#include "plugins/backends/microvm/vmm_jail.h"

namespace cloche::microvm {
namespace {

namespace fs = std::filesystem;
using jail::Access;

constexpr const char* kSerialSocket = "serial.sock";
constexpr int kSeccompFd = kVsockFd + 1;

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
  return machine;
}

class QemuDriver : public VmmDriver {
 public:
  explicit QemuDriver(const api::Setup& setup)
      : shim_(Path(setup.support_dir) / kShimFile),
        overlays_(Path(setup.cache_dir) / "overlays/v1") {
    if (const auto program = find_program(kQemuProgram); program && find_program("qemu-img")) {
      program_ = fs::canonical(*program);
    }
  }

  [[nodiscard]] std::optional<std::string> absence() const override {
    if (program_.empty()) {
      return "QEMU is not installed; install the packages qemu-system-x86 and qemu-utils";
    }
    if (!program_.native().starts_with("/usr/")) {
      return concat(program_, " is outside /usr, which is all of the host that a VMM's jail sees; ",
                    "put a QEMU from there first in PATH");
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string identity() const override {
    // A change to the command line can change the machine too.
    const QemuMachine sample{.image = "image", .layers = {"base", "overlay"}};
    return concat(identity_of(program_), " ", join(qemu_arguments(sample), " "));
  }

  // It loads the states of older ones, as a rule, and never those of newer ones.
  [[nodiscard]] bool can_load(const VmmVersion& saved, const VmmVersion& own) const override {
    return saved.name == own.name &&
           std::tie(saved.major, saved.minor) <= std::tie(own.major, own.minor);
  }

  [[nodiscard]] std::size_t drive_of_volume(std::size_t index, bool /*writable*/) const override {
    return kFirstVolumeDrive + index;
  }

  [[nodiscard]] Task<std::optional<Path>> blank_layer(std::int64_t megabytes) const override {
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
    Launch launch{.order = {.spec = confinement(plan.hardware, kSeccompFd)}};
    jail::Spec& spec = launch.order.spec;
    spec.argv = {program_, "-sandbox",
                 "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny"};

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
    return std::make_unique<QemuControl>(*this, folder);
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
  return std::make_unique<QemuDriver>(setup);
}

}  // namespace cloche::microvm
