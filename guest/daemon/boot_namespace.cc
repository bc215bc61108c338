// Booting where the kernel is the host's. The daemon starts with every capability of its user
// namespace, uses them to build the root, and gives them up before it reads a single request.
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cloche/error.h"
#include "guest/daemon/confinement.h"
#include "guest/daemon/egress/outlet.h"
#include "guest/daemon/guest.h"
#include "guest/daemon/root.h"
#include "libs/layers/layers.h"

namespace cloche::guest {
namespace {

constexpr int kListenerFd = 3;
constexpr int kSeccompFd = 4;
constexpr int kOomCounterFd = 5;
constexpr int kLayerFd = 6;

Fd inherit(int fd) {
  check(::fcntl(fd, F_SETFD, FD_CLOEXEC), "inherit descriptor ", fd);
  return Fd(fd);
}

void restore_layer(const Fd& archive) {
  if (::lseek(archive.get(), 0, SEEK_END) <= 0) {
    return;
  }

  ::lseek(archive.get(), 0, SEEK_SET);
  std::string buffer(kBulkChunkSize, '\0');
  std::filesystem::create_directory(kLayerFolder);
  layers::unpack_layer(
      [&] { return std::string_view(buffer.data(), read_blocking(archive.get(), buffer)); },
      kLayerFolder);
}

void enter_root(Guest& guest) {
  guest.layer = mount_overlay("userxattr");
  mount_at("/root/proc", "/proc", nullptr, MS_BIND | MS_REC);
  mount_at("/root/dev", "/dev", nullptr, MS_BIND | MS_REC);

  check(::chdir("/root"), "enter the new root");
  check(::syscall(SYS_pivot_root, ".", "."), "switch to the new root");
  check(::umount2(".", MNT_DETACH), "let go of the old root");
  check(::chdir("/"), "enter the new root");
}

// Copies that are attached nowhere, and so outlast the old root.
Fds detach_mounts(std::size_t count) {
  Fds mounts;
  for (std::size_t index = 0; index < count; ++index) {
    mounts.emplace_back(check(::open_tree(AT_FDCWD, concat("/mounts/", index).c_str(),
                                          OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE),
                              "take a shared folder"));
  }
  return mounts;
}

void attach_mount(const Fd& mount, const Path& target) {
  struct stat status{};
  check(::fstat(mount.get(), &status), "examine what is shared at ", target);

  std::filesystem::create_directories(S_ISDIR(status.st_mode) ? target : target.parent_path());
  if (!std::filesystem::exists(target)) {
    open_file(target, O_WRONLY | O_CREAT);
  }
  check(::move_mount(mount.get(), "", AT_FDCWD, target.c_str(),
                     MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS),
        "mount at ", target);
}

// These would show the host's boot arguments and the names of its user's keys.
void hide_host_details() {
  for (const char* path : {"/proc/cmdline", "/proc/keys"}) {
    if (::access(path, F_OK) == 0) {
      check(::mount("/dev/null", path, nullptr, MS_BIND, nullptr), "hide ", path);
    }
  }
}

// All jails and containers of a host draw on one stock, by default of 3,072.
void ration_terminals() {
  constexpr int kMaxTerminals = 256;
  mount_at("/dev/pts", "devpts", nullptr, MS_REMOUNT | MS_NOSUID | MS_NOEXEC,
           concat("mode=620,ptmxmode=666,max=", kMaxTerminals));
}

// It is a tmpfs of no fixed size.
void seal_dev() {
  mount_at("/dev", "/dev", nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV);
}

}  // namespace

Guest boot_namespace(std::int64_t shm_bytes, std::optional<rlim_t> data_limit,
                     std::span<char*> mount_targets) {
  Guest guest{.listener = inherit(kListenerFd),
              .oom_counter = inherit(kOomCounterFd),
              .data_limit = data_limit};

  const Fds mounts = detach_mounts(mount_targets.size());
  restore_layer(inherit(kLayerFd));
  enter_root(guest);
  hide_host_details();
  furnish_root(guest, shm_bytes);
  for (std::size_t index = 0; index < mounts.size(); ++index) {
    attach_mount(mounts[index], mount_targets[index]);
  }
  open_outlet(guest);
  ration_terminals();
  seal_dev();
  confine_self(inherit(kSeccompFd), !mounts.empty());
  return guest;
}

}  // namespace cloche::guest
