#include "plugins/backends/microvm/vmm_jail.h"

namespace cloche::microvm {
namespace {

// Beyond the guest's memory: the VMM itself, any translated code, and the cache of its disks.
constexpr std::int64_t kOverheadMb = 384;
constexpr std::int64_t kMaxThreads = 256;

}  // namespace

jail::Spec confinement(const Hardware& hardware, int seccomp_fd) {
  jail::Spec spec{
      .limits = {.cpus = hardware.cpus + 1,
                 .memory_bytes = (hardware.memory_mb + kOverheadMb) << 20,
                 .tasks = kMaxThreads},
      .bwrap_options = {"--ro-bind", "/usr", "/usr", "--symlink", "usr/lib", "/lib", "--symlink",
                        "usr/lib64", "/lib64", "--remount-ro", "/", "--hostname", "vmm",
                        "--cap-drop", "ALL", "--seccomp", concat(seccomp_fd)},
  };
  if (hardware.accelerator == Accelerator::kKvm) {
    spec.grants.push_back(
        {.access = jail::Access::kDevice, .source = "/dev/kvm", .target = "/dev/kvm"});
  }
  return spec;
}

std::string grant(jail::Spec& spec, jail::Access access, const Path& source,
                  std::string_view name) {
  spec.grants.push_back({.access = access, .source = source, .target = path_in_jail(name)});
  return spec.grants.back().target;
}

std::string path_in_jail(std::string_view name) {
  return concat("/vm/", name);
}

std::string identity_of(const Path& program) {
  return concat(program, " ", std::filesystem::file_size(program), " ",
                std::filesystem::last_write_time(program).time_since_epoch().count());
}

}  // namespace cloche::microvm
