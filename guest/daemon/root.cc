#include "guest/daemon/root.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cloche/error.h"

namespace cloche::guest {
namespace {

namespace fs = std::filesystem;

constexpr const char* kShm = "/dev/shm";

Fd cover_with_new_file(const Path& target) {
  if (!fs::is_regular_file(fs::symlink_status(target))) {
    ::unlink(target.c_str());
    open_file(target, O_WRONLY | O_CREAT, 0644);
  }

  const Path cover = kShm / target.filename();
  Fd file = open_file(cover, O_WRONLY | O_CREAT, 0644);
  check(::mount(cover.c_str(), target.c_str(), nullptr, MS_BIND, nullptr), "cover ", target);
  return file;
}

IdentityFiles cover_identity_files() {
  // The files need a file system but no name in it, so borrow a mount point for a moment.
  mount_at(kShm, "tmpfs", "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, "size=1m");
  IdentityFiles files{
      .hostname = cover_with_new_file("/etc/hostname"),

      .machine_id = cover_with_new_file("/etc/machine-id"),
      .boot_id = cover_with_new_file("/proc/sys/kernel/random/boot_id"),
  };
  check(::umount2(kShm, MNT_DETACH), "unmount ", kShm);
  return files;
}

void ensure_folder(const char* path, mode_t mode) {
  if (::mkdir(path, mode) == 0) {
    ::chmod(path, mode);
  }
}

}  // namespace

void mount_at(const Path& target, const char* source, const char* type, unsigned long flags,
              const std::string& options) {
  ::mkdir(target.c_str(), 0755);
  check(::mount(source, target.c_str(), type, flags, options.c_str()), "mount ", source, " at ",
        target);
}

void mount_overlay(const std::string& extra_options) {
  ensure_folder("/disk/upper", 0755);
  ensure_folder("/disk/work", 0755);
  mount_at("/root", "overlay", "overlay", 0,
           "lowerdir=/image,upperdir=/disk/upper,workdir=/disk/work," + extra_options);
}

void furnish_root(Guest& guest, std::int64_t shm_bytes) {
  ensure_folder("/etc", 0755);
  ensure_folder("/tmp", 01777);
  ensure_folder("/work", 01777);

  guest.identity = cover_identity_files();
  guest.null_device = open_file("/dev/null", O_RDONLY);
  mount_at(kShm, "tmpfs", "tmpfs", MS_NOSUID | MS_NODEV, concat("mode=1777,size=", shm_bytes));
}

}  // namespace cloche::guest
