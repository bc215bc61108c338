#include "plugins/backends/microvm/qemu/driver.h"

#include <fcntl.h>
#include <unistd.h>

#include "cloche/program.h"
#include "cloche/sockets.h"
#include "libs/jail/syscall_filter.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/qemu/command.h"
#include "plugins/backends/microvm/qemu/qmp.h"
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

class Qemu : public Vmm {
 public:
  Qemu(Path program, Path shim, VmPlan plan)
      : program_(std::move(program)),
        shim_(std::move(shim)),
        plan_(std::move(plan)),
        machine_{.hardware = plan_.hardware} {}

  jail::Order prepare(const Path& folder) override {
    folder_ = folder;
    if (plan_.boot) {
      grant_boot_files(*plan_.boot);
    }
    if (plan_.golden) {
      grant_golden(*plan_.golden);
    }
    if (plan_.image) {
      machine_.image = grant(Access::kRead, *plan_.image, "/vm/image");
    }
    for (const Path& drive : plan_.drives) {
      machine_.drives.push_back(
          grant(Access::kRead, drive, concat("/vm/drive", machine_.drives.size())));
    }
    if (plan_.hardware.accelerator == Accelerator::kKvm) {
      grant(Access::kDevice, "/dev/kvm", "/dev/kvm");
    }

    jail::Order order{.fds = open_descriptors()};
    order.spec = confinement();
    return order;
  }

  Task<> connect() override {
    qmp_.emplace(connect_unix(folder_ / kQmpSocket));
    co_await qmp_->execute(kQmpGreet);
    co_await qmp_->execute(kQmpPrepare);
  }

  Task<> restore() override {
    return migrate(kQmpLoad, open_file(plan_.golden.value() / kStateFile, O_RDONLY));
  }

  Task<> save() override {
    const Path golden = plan_.golden_out.value();
    co_await migrate(kQmpSave, open_file(golden / kStateFile, O_WRONLY | O_CREAT | O_EXCL));

    const std::vector<std::string> make_overlay{"qemu-img",
                                                "create",
                                                "-q",
                                                "-f",
                                                "qcow2",
                                                golden / kOverlayFile,
                                                concat(fs::file_size(golden / kDiskFile))};
    co_await run_program(make_overlay);
  }

  [[nodiscard]] api::Channel private_channel() const override {
    return {.transport = "serial", .address = folder_ / kSerialSocket};
  }

  [[nodiscard]] api::Channel vsock_channel() const override {
    return {.transport = "vsock", .address = concat(machine_.context_id)};
  }

 private:
  std::string grant(Access access, const Path& source, std::string target) {
    grants_.push_back({.access = access, .source = source, .target = target});
    return target;
  }

  void grant_boot_files(const Boot& boot) {
    machine_.kernel = grant(Access::kRead, boot.kernel, "/vm/kernel");
    machine_.initrd = grant(Access::kRead, boot.initrd, "/vm/initrd");
    machine_.command_line = boot.command_line;

    if (plan_.blank_disk) {
      const Path disk = plan_.golden_out.value_or(folder_) / kDiskFile;
      copy_sparse(*plan_.blank_disk, disk);
      machine_.disk = grant(Access::kWrite, disk, "/vm/disk");
    }
    if (plan_.golden_out) {
      const Path memory = *plan_.golden_out / kMemoryFile;
      open_file(memory, O_WRONLY | O_CREAT | O_EXCL);
      fs::resize_file(memory, plan_.hardware.memory_mb << 20);
      machine_.memory = grant(Access::kWrite, memory, "/vm/memory");
    }
  }

  void grant_golden(const Path& golden) {
    const Path inside = grant(Access::kRead, golden, "/golden");
    machine_.memory = inside / kMemoryFile;
    machine_.disk = inside / kDiskFile;

    copy_sparse(golden / kOverlayFile, folder_ / kOverlayFile);
    machine_.overlay = grant(Access::kWrite, folder_ / kOverlayFile, "/vm/overlay");
  }

  // QEMU gets its sockets ready-made, so it needs no folder to write in.
  Fds open_descriptors() {
    VhostVsock vsock = plan_.hardware.vsock ? open_vhost_vsock() : VhostVsock();
    machine_.context_id = vsock.context_id;

    Fds fds;
    fds.push_back(listen_unix(folder_ / kQmpSocket));
    fds.push_back(listen_unix(folder_ / kSerialSocket));
    fds.push_back(std::move(vsock.device));
    fds.push_back(make_memory_file("seccomp", jail::seccomp_program()));
    return fds;
  }

  jail::Spec confinement() {
    const std::string shim = grant(Access::kProgram, shim_, "/vm/shim.so");
    jail::Spec spec{
        .limits = {.cpus = plan_.hardware.cpus + 1,
                   .memory_bytes = (plan_.hardware.memory_mb + kOverheadMb) << 20,
                   .tasks = kMaxThreads},
        .grants = std::move(grants_),
        .bwrap_options = {"--ro-bind",
                          "/usr",
                          "/usr",
                          "--symlink",
                          "usr/lib",
                          "/lib",
                          "--symlink",
                          "usr/lib64",
                          "/lib64",
                          "--remount-ro",
                          "/",
                          "--hostname",
                          "vmm",
                          "--cap-drop",
                          "ALL",
                          "--seccomp",
                          concat(kSeccompFd),
                          "--setenv",
                          "LD_PRELOAD",
                          shim},
        .argv = {program_, "-sandbox",
                 "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny"},
    };
    const std::vector<std::string> arguments = qemu_arguments(machine_);
    spec.argv.insert(spec.argv.end(), arguments.begin(), arguments.end());
    return spec;
  }

  Task<> migrate(const char* command, Fd state) {
    Qmp& qmp = qmp_.value();
    co_await qmp.execute(kQmpTakeState, state.get());
    co_await qmp.execute(command);
    co_await qmp.until_migrated();
  }

  Path program_;
  Path shim_;
  VmPlan plan_;
  QemuMachine machine_;
  std::vector<jail::Grant> grants_;
  Path folder_;
  std::optional<Qmp> qmp_;
};

class QemuDriver : public VmmDriver {
 public:
  QemuDriver(Path program, Path shim) : program_(std::move(program)), shim_(std::move(shim)) {}

  [[nodiscard]] std::string identity() const override {
    // A change to the command line can change the machine too.
    const QemuMachine sample{.image = "image", .overlay = "overlay"};
    return concat(program_, " ", fs::file_size(program_), " ",
                  fs::last_write_time(program_).time_since_epoch().count(), " ",
                  join(qemu_arguments(sample), " "));
  }

  [[nodiscard]] std::unique_ptr<Vmm> make(VmPlan plan) const override {
    return std::make_unique<Qemu>(program_, shim_, std::move(plan));
  }

 private:
  Path program_;
  Path shim_;
};

}  // namespace

std::unique_ptr<VmmDriver> make_qemu_driver(const Path& support_dir) {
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
  return std::make_unique<QemuDriver>(real, support_dir / "cloche-qemu-shim.so");
}

}  // namespace cloche::microvm
