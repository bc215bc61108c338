#include "libs/jail/keeper/confine.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "cloche/error.h"
#include "cloche/process.h"
#include "cloche/signals.h"
#include "libs/jail/keeper/staging.h"

namespace cloche::jail {
namespace {

constexpr int kExitFailed = 125;
constexpr rlim_t kMaxOpenFiles = 65536;

void connect_streams(const Spec& spec, const Cgroups& cgroups, int output) {
  check(::dup2(output, STDOUT_FILENO), "redirect stdout");
  check(::dup2(output, STDERR_FILENO), "redirect stderr");
  check(::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO), "redirect stdin");

  if (const Fd counter = cgroups.open_oom_counter(); counter && spec.oom_counter_fd) {
    check(::dup2(counter.get(), static_cast<int>(*spec.oom_counter_fd)), "pass on the OOM counter");
  }
}

void limit_resources(const Limits& limits) {
  // A core limit of 1 is the kernel's sign not to run the host's crash handler either.
  check(lower_limit(RLIMIT_CORE, 1), "forbid core dumps");
  check(lower_limit(RLIMIT_NOFILE, kMaxOpenFiles), "limit open files");
  check(lower_limit(RLIMIT_NPROC, limits.tasks), "limit processes");
}

const char* bind_option(Access access) {
  switch (access) {
    case Access::kWrite:
    case Access::kDisk:
    case Access::kWriteVolume:
      return "--bind";
    case Access::kDevice:
      return "--dev-bind";
    default:
      return "--ro-bind";
  }
}

void exec_bwrap(const Spec& spec) {
  std::vector<std::string> argv{
      spec.means.bwrap,   "--unshare-pid", "--unshare-net", "--unshare-ipc",     "--unshare-uts",
      "--unshare-cgroup", "--as-pid-1",    "--new-session", "--die-with-parent", "--clearenv"};
  for (const Grant& grant : spec.grants) {
    argv.insert(argv.end(), {bind_option(grant.access), grant.source, grant.target});
  }
  argv.insert(argv.end(), spec.bwrap_options.begin(), spec.bwrap_options.end());
  argv.emplace_back("--");
  argv.insert(argv.end(), spec.argv.begin(), spec.argv.end());

  unblock_all_signals();
  check(::execv(argv[0].c_str(), c_strings(argv).data()), "start ", argv[0]);
}

}  // namespace

void confine_and_exec(Spec spec, const Cgroups& cgroups, const UserNamespace& users,
                      int output) noexcept {
  try {
    connect_streams(spec, cgroups, output);
    if (spec.means.users == UserMapping::kRange) {
      stage(spec.grants, users);
    }
    cgroups.join();
    users.enter();
    limit_resources(spec.limits);
    check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the jail to its keeper");
    exec_bwrap(spec);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  ::_exit(kExitFailed);
}

}  // namespace cloche::jail
