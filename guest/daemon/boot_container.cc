// Booting in a container, where an engine has built the root. The link to the host is stdin and
// stdout, which work under every runtime, and the container ends with them.
#include <fcntl.h>
#include <sys/klog.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cloche/error.h"
#include "guest/daemon/confinement.h"
#include "guest/daemon/egress/outlet.h"
#include "guest/daemon/guest.h"
#include "guest/daemon/hang_ups.h"
#include "guest/daemon/root.h"
#include "libs/layers/injection.h"

namespace cloche::guest {
namespace {

// Its kernel log is made up, and always begins the same. No workload has run that could lie.
bool runs_under_gvisor() {
  constexpr int kReadAll = 3;
  std::string log(kChunkSize, '\0');
  return ::klogctl(kReadAll, log.data(), static_cast<int>(log.size())) > 0 &&
         log.substr(0, log.find('\n')).ends_with("Starting gVisor...");
}

Fd take_stream(int fd) {
  Fd stream(check(::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "take a standard stream"));
  check(::dup2(open_file("/dev/null", O_RDWR).get(), fd), "take a standard stream");
  set_blocking(stream.get(), false);
  return stream;
}

// Changing the root's mode also tells the time by the file system's own clock.
timespec claim_root() {
  struct stat status{};
  check(::chmod("/", 0755), "take the root");
  check(::stat("/", &status), "examine the root");
  return status.st_ctim;
}

Fd open_oom_counter() {
  for (const char* name : {"memory.events", "memory/memory.oom_control"}) {
    if (Fd file(::open(concat("/sys/fs/cgroup/", name).c_str(), O_RDONLY | O_CLOEXEC)); file) {
      return file;
    }
  }
  return {};
}

// The kernel counts a user's processes across the host, and its own root's not at all.
bool shares_users_with_host() {
  return read_file("/proc/self/uid_map").find(" 4294967295") != std::string::npos;
}

}  // namespace

Guest boot_container(const ContainerOptions& options) {
  const bool gvisor = runs_under_gvisor();
  if (options.needs_gvisor && !gvisor) {
    throw Error(Code::kUnsupported,
                "the engine did not start this container under gVisor; Podman takes the runtime "
                "only from its own --runtime");
  }

  if (gvisor) {
    find_hang_ups_by_peeking();
  }

  const Path injected = layers::kInjectedFolder;
  Guest guest{.under_gvisor = gvisor,
              .serial_port = take_stream(STDIN_FILENO),
              .serial_output = take_stream(STDOUT_FILENO),
              .image_index = open_file(injected / layers::kInjectedIndex, O_RDONLY),
              .unchanged_before = claim_root(),
              .oom_counter = open_oom_counter(),
              .data_limit = options.data_limit,
              .limits_tasks = gvisor || !shares_users_with_host()};
  const Fd filter =
      open_file(injected / (options.writes_to_host ? layers::kInjectedFilterWithoutSetId
                                                   : layers::kInjectedFilter),
                O_RDONLY);
  remove_tree(injected);
  ::unlink(layers::kInjectedPlaceholder);

  furnish_given_root(guest);
  open_outlet(guest);
  confine_self(filter, options.writes_to_host);
  return guest;
}

}  // namespace cloche::guest
