#include "libs/jail/keeper/staging.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cloche/error.h"
#include "cloche/files.h"

namespace cloche::jail {
namespace {

constexpr const char* kStage = "/tmp";

// The device frees itself once it is neither open nor mounted.
Fd attach_loop_device(const Path& file, bool writable) {
  const Fd control = open_file("/dev/loop-control", O_RDWR);
  const Fd backing = open_file(file, writable ? O_RDWR : O_RDONLY);
  const loop_config config{.fd = static_cast<std::uint32_t>(backing.get()),
                           .info = {.lo_flags = LO_FLAGS_AUTOCLEAR}};

  // Another process can take a free device before we do.
  while (true) {
    const int number = check(::ioctl(control.get(), LOOP_CTL_GET_FREE), "find a loop device");
    Fd device = open_file(concat("/dev/loop", number), O_RDWR);
    const int result = ::ioctl(device.get(), LOOP_CONFIGURE, &config);
    if (result == 0 || errno != EBUSY) {
      check(result, "attach ", file, " to a loop device");
      return device;
    }
  }
}

const char* disk_option(Access access) {
  if (access == Access::kDisk) {
    return "nobarrier";
  }
  return access == Access::kWriteVolume ? "rw" : "ro";
}

Fd mount_disk(const Path& file, Access access) {
  const Fd device = attach_loop_device(file, access != Access::kReadVolume);
  const Fd context(check(::fsopen("ext4", FSOPEN_CLOEXEC), "use ext4"));
  check(::fsconfig(context.get(), FSCONFIG_SET_STRING, "source", path_of(device.get()).c_str(), 0),
        "mount ", file);
  for (const char* option : {"noinit_itable", disk_option(access)}) {
    check(::fsconfig(context.get(), FSCONFIG_SET_FLAG, option, nullptr, 0), "mount ", file);
  }

  // Each disk would soon fill the kernel's memory with its bitmaps. An old kernel lacks both that
  // habit and the option.
  ::fsconfig(context.get(), FSCONFIG_SET_FLAG, "no_prefetch_block_bitmaps", nullptr, 0);
  check(::fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0), "mount ", file);
  return Fd(check(::fsmount(context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_NOATIME), "mount ", file));
}

// A mount of the grant that is attached nowhere yet.
Fd detached_mount(const Grant& grant, const UserNamespace& users) {
  const bool is_writable_disk =
      grant.access == Access::kDisk || grant.access == Access::kWriteVolume;
  Fd mount = is_writable_disk || grant.access == Access::kReadVolume
                 ? mount_disk(grant.source, grant.access)
                 : Fd(check(::open_tree(AT_FDCWD, grant.source.c_str(),
                                        OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC),
                            "open ", grant.source));
  if (grant.access == Access::kDevice) {
    return mount;
  }

  const bool writable = grant.access == Access::kWrite || is_writable_disk;
  mount_attr restriction{.attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV |
                                     (writable ? 0U : MOUNT_ATTR_RDONLY)};
  check(::mount_setattr(mount.get(), "", AT_EMPTY_PATH, &restriction, sizeof restriction),
        "restrict ", grant.source);

  mount_attr shift{.attr_set = MOUNT_ATTR_IDMAP,
                   .userns_fd = static_cast<std::uint64_t>(users.fd())};
  if (::mount_setattr(mount.get(), "", AT_EMPTY_PATH, &shift, sizeof shift) < 0 &&
      grant.access != Access::kProgram) {
    throw Error(
        Code::kUnsupported,
        concat("the file system of ", grant.source,
               " has no id-mapped mounts, which a node run by root needs; keep "
               "CLOCHE_CACHE_DIR, CLOCHE_DATA_DIR and writable mounts on ext4, XFS or Btrfs"));
  }
  return mount;
}

void attach(const Fd& mount, const Grant& grant, const Path& place, uid_t owner) {
  struct stat status{};
  check(::fstat(mount.get(), &status), "examine ", grant.source);

  // The host's node would keep its owner, so make one of the jail's own.
  if (grant.access == Access::kDevice) {
    check(::mknod(place.c_str(), S_IFCHR | 0600, status.st_rdev), "make a node for ", grant.source);
    check(::chown(place.c_str(), owner, owner), "make a node for ", grant.source);
    return;
  }

  check(S_ISDIR(status.st_mode) ? ::mkdir(place.c_str(), 0755) : ::mknod(place.c_str(), S_IFREG, 0),
        "make ", place);
  check(::move_mount(mount.get(), "", AT_FDCWD, place.c_str(), MOVE_MOUNT_F_EMPTY_PATH), "mount ",
        grant.source);
}

}  // namespace

void stage(std::vector<Grant>& grants, const UserNamespace& users) {
  check(::unshare(CLONE_NEWNS), "make a mount namespace");
  check(::mount(nullptr, "/", nullptr, MS_SLAVE | MS_REC, nullptr), "keep mounts from the host");

  // All of them first, since the stage may hide their sources.
  Fds mounts;
  for (const Grant& grant : grants) {
    mounts.push_back(detached_mount(grant, users));
  }

  check(::mount("tmpfs", kStage, "tmpfs", MS_NOSUID, "mode=755"), "mount a tmpfs at ", kStage);
  for (std::size_t index = 0; index < grants.size(); ++index) {
    const Path place = concat(kStage, "/", index);
    attach(mounts[index], grants[index], place, users.first_id());
    grants[index].source = place;
  }
}

}  // namespace cloche::jail
