#include "libs/jail/keeper/cgroups.h"

#include <fcntl.h>
#include <unistd.h>

#include "cloche/claim.h"
#include "cloche/error.h"
#include "libs/jail/protocol.h"

namespace cloche::jail {
namespace {

constexpr std::int64_t kCpuPeriodUs = 100'000;

void limit_memory(const Path& group, bool v2, std::int64_t bytes) {
  write_setting(group / (v2 ? "memory.max" : "memory.limit_in_bytes"), concat(bytes));

  // The file is missing where the kernel does not account for swap.
  const Path swap = group / (v2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes");
  if (std::filesystem::exists(swap)) {
    write_setting(swap, concat(v2 ? 0 : bytes));
  }
}

void limit_cpu(const Path& group, bool v2, std::int64_t cpus) {
  if (v2) {
    write_setting(group / "cpu.max", concat(cpus * kCpuPeriodUs, " ", kCpuPeriodUs));
    return;
  }

  try {
    write_setting(group / "cpu.cfs_quota_us", concat(cpus * kCpuPeriodUs));
  } catch (const Error& error) {
    // v1 refuses a quota above the parent's, which is then the tighter limit.
    if (error.os_error() != EINVAL) {
      throw;
    }
  }
}

// At each reload, systemd switches off in its slices the controllers that no unit there asks for,
// and our limits would go with them. The kernel refuses that while a child passes the controller
// on, which for cpu and pids a cgroup may do although it has processes.
void pin(const Path& group, const std::string& controller) {
  write_setting(group / "cgroup.subtree_control", "+" + controller);
}

}  // namespace

Cgroups::Group::Group(Path where, bool is_v2)
    : path(std::move(where)), v2(is_v2), claim(claim_new_folder(path)) {}

Cgroups::Group::~Group() {
  ::rmdir(path.c_str());
}

Cgroups::Cgroups(const Spec& spec) {
  for (const auto& [controller, parent] : spec.means.cgroups) {
    const Path path = Path(parent.path) / concat(kCgroupPrefix, Path(spec.folder).filename());
    const Group& group = groups_.try_emplace(path, path, parent.version == 2).first->second;

    if (controller == "memory") {
      limit_memory(path, group.v2, spec.limits.memory_bytes);
      memory_ = &group;
    } else if (controller == "cpu") {
      limit_cpu(path, group.v2, spec.limits.cpus);
    } else {
      write_setting(path / "pids.max", concat(spec.limits.tasks));
    }

    if (group.v2 && controller != "memory") {
      pin(path, controller);
    }
  }
}

void Cgroups::join() const {
  for (const auto& [path, group] : groups_) {
    // Moving one thread spares v1 a global lock that takes milliseconds.
    write_setting(path / (group.v2 ? "cgroup.procs" : "tasks"), "0");
  }
}

Fd Cgroups::open_oom_counter() const {
  if (memory_ == nullptr) {
    return {};
  }
  return open_file(memory_->path / (memory_->v2 ? "memory.events" : "memory.oom_control"),
                   O_RDONLY);
}

}  // namespace cloche::jail
