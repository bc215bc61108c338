#include "bench/bare_jail.h"

#include <unistd.h>

#include "cloche/error.h"
#include "cloche/process.h"
#include "core/host/host.h"
#include "libs/jail/blank_disk.h"
#include "libs/jail/means.h"
#include "libs/jail/protocol.h"
#include "libs/jail/syscall_filter.h"

namespace cloche::bench {
namespace {

constexpr std::int64_t kJailTasks = 1536;

Path keeper_program() {
  return this_program().parent_path() / jail::kKeeperProgram;
}

}  // namespace

BareJail::BareJail(std::int64_t cpus, std::int64_t memory_mb, std::int64_t disk_mb)
    : spec_{.limits = {.cpus = cpus, .memory_bytes = memory_mb << 20, .tasks = kJailTasks},
            .grants = {{.access = jail::Access::kProgram, .source = "/usr", .target = "/usr"}},
            .bwrap_options = {"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm", "--tmpfs",
                              "/run", "--seccomp", "3"},
            .argv = {"/usr/bin/true"}} {
  for (const std::string name : {"lib", "lib64"}) {
    spec_.bwrap_options.insert(spec_.bwrap_options.end(), {"--symlink", "usr/" + name, "/" + name});
  }

  core::Host host;
  spec_.means = host.run(jail::survey_host(keeper_program()));
  if (spec_.means.loop_devices) {
    blank_disk_ = host.run(jail::blank_disk(default_cache_dir(), disk_mb));
  } else {
    spec_.bwrap_options.insert(spec_.bwrap_options.end(), {"--tmpfs", "/disk"});
  }
}

void BareJail::run_true() const {
  jail::Spec spec = spec_;
  const Path disk = scratch_ / random_name();
  spec.folder = disk;
  if (blank_disk_) {
    copy_sparse(*blank_disk_, disk);
    spec.grants.push_back({.access = jail::Access::kDisk, .source = disk, .target = "/disk"});
  }

  const Fd filter = make_memory_file("seccomp", jail::seccomp_program());
  const Program keeper{.argv = {keeper_program(), "run", encode(spec)},
                       .fds = {-1, -1, STDERR_FILENO, filter.get()}};
  const int status = Process(keeper).wait();
  remove_tree(disk);
  if (status != 0) {
    throw Error(Code::kInternal, "the baseline's jail failed");
  }
}

}  // namespace cloche::bench
