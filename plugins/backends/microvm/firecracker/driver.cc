#include "plugins/backends/microvm/firecracker/driver.h"

#include <unistd.h>

#include "cloche/program.h"
#include "libs/jail/syscall_filter.h"
#include "plugins/backends/microvm/firecracker/api.schema.h"
#include "plugins/backends/microvm/firecracker/board.h"
#include "plugins/backends/microvm/firecracker/control.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/vmm_jail.h"

namespace cloche::microvm::firecracker {
namespace {

using jail::Access;

constexpr int kSeccompFd = 3;

// It holds back new vsock connections until the guest has seen a snapshot's reset, which would
// otherwise take them too.
constexpr std::pair<std::int64_t, std::int64_t> kOldestVersion{1, 16};

// Its keyboard controller does nothing but reset the machine.
constexpr const char* kKernelWords = "reboot=k pci=off i8042.noaux i8042.nomux i8042.dumbkbd ";

std::vector<Drive> grant_drives(jail::Spec& spec, const VmPlan& plan) {
  std::vector<Drive> drives;
  for (const Slot& slot : slots_of(plan)) {
    const std::string path = path_in_jail(slot.name);
    if (slot.file) {
      grant(spec, access_for(slot.writable), *slot.file, slot.name);
    } else {
      spec.bwrap_options.insert(spec.bwrap_options.begin(), {"--symlink", own_path("empty"), path});
    }

    // Only a volume outlives its host's kernel, so only that is worth flushing.
    drives.push_back({.drive_id = slot.name,
                      .path_on_host = path,
                      .is_read_only = !slot.writable,
                      .cache_type = slot.is_volume ? "Writeback" : "Unsafe"});
  }
  return drives;
}

VmConfig grant_kernel(jail::Spec& spec, const Boot& boot, const Hardware& hardware) {
  return {.boot_source = {.kernel_image_path = grant(spec, Access::kRead, boot.kernel, "kernel"),
                          .initrd_path = grant(spec, Access::kRead, boot.initrd, "initrd"),
                          .boot_args = kKernelWords + boot.command_line},
          .machine_config = {.vcpu_count = hardware.cpus, .mem_size_mib = hardware.memory_mb},
          .vsock = Vsock{.uds_path = own_path(kVsockSocket)}};
}

class Driver : public VmmDriver {
 public:
  explicit Driver(std::string name) : name_(std::move(name)), program_(find_program(name_)) {}

  [[nodiscard]] std::optional<std::string> absence() const override {
    if (program_) {
      return std::nullopt;
    }
    return concat("there is no program ", quote(name_),
                  "; put Firecracker in PATH, or set plugins.microvm.firecracker");
  }

  // It prints "Firecracker v1.16.1".
  [[nodiscard]] Task<> check_program() const override {
    const Fd output = make_memory_file("version", "");
    const Program program{.argv = {program_.value(), "--version"}, .fds = {-1, output.get()}};
    co_await run_to_end(program);

    ::lseek(output.get(), 0, SEEK_SET);
    const std::string text = read_to_end(output.get());
    const VmmVersion version = parse_version(text.substr(text.find('v') + 1));
    if (std::pair(version.major, version.minor) < kOldestVersion) {
      throw Error(Code::kUnsupported, concat("its version is ", version.major, ".", version.minor,
                                             ", and Cloche needs ", kOldestVersion.first, ".",
                                             kOldestVersion.second, " or later"));
    }
  }

  [[nodiscard]] std::string identity() const override {
    return concat(identity_of(program_.value()), " ", kKernelWords);
  }

  // Each reads one version of its format, and nearly every release has a new one.
  [[nodiscard]] bool can_load(const VmmVersion& saved, const VmmVersion& own) const override {
    return saved == own;
  }

  [[nodiscard]] Task<std::optional<Path>> blank_layer(std::int64_t /*megabytes*/) const override {
    co_return std::nullopt;
  }

  [[nodiscard]] std::size_t drive_of_volume(std::size_t index, bool writable) const override {
    return slot_of_volume(index, writable);
  }

  [[nodiscard]] Launch prepare(const VmPlan& plan, const Path& folder) const override {
    const Path own = folder / kOwnFolder;
    make_private_dirs(own);
    write_new_file(own / "empty", "");

    Launch launch{.order = {.spec = confinement(plan.hardware, kSeccompFd)}};
    launch.order.fds.push_back(make_memory_file("seccomp", jail::seccomp_program()));

    jail::Spec& spec = launch.order.spec;
    grant(spec, Access::kWrite, own, kOwnFolder);
    spec.argv = {grant(spec, Access::kProgram, program_.value(), "firecracker"), "--api-sock",
                 own_path(kApiSocket), "--level", "Error"};

    const std::vector<Drive> drives = grant_drives(spec, plan);
    if (plan.boot) {
      VmConfig config = grant_kernel(spec, *plan.boot, plan.hardware);
      config.drives = drives;
      write_new_file(own / "config.json", encode(config));
      spec.argv.insert(spec.argv.end(), {"--config-file", own_path("config.json")});
    } else {
      grant(spec, Access::kRead, plan.state.value(), kStateFile);
      grant(spec, Access::kRead, plan.memory.value(), kMemoryFile);
    }
    return launch;
  }

  [[nodiscard]] std::unique_ptr<VmmControl> control(const Path& folder) const override {
    return make_control(folder);
  }

  [[nodiscard]] api::Channel private_channel(const Path& folder) const override {
    return {.transport = kTransport, .address = folder / kVsockSocket};
  }

 private:
  std::string name_;
  std::optional<Path> program_;
};

}  // namespace

std::unique_ptr<VmmDriver> make_driver(const std::string& program) {
  return std::make_unique<Driver>(program);
}

}  // namespace cloche::microvm::firecracker
