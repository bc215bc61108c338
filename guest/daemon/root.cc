#include "guest/daemon/root.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "cloche/error.h"
#include "libs/layers/injection.h"

namespace cloche::guest {
namespace {

namespace fs = std::filesystem;
using layers::kCertificates;

constexpr const char* kIdentityFolder = "/run/cloche";

Fd make_identity_file(const Path& path, std::string_view content) {
  Fd file = open_file(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
  write_blocking(file.get(), content);
  return file;
}

// A link and not a mount, so that people can still replace the file.
Fd link_to_identity_file(const Path& path, std::string_view content = "") {
  const Path file = kIdentityFolder / path.filename();
  fs::create_directories(path.parent_path());
  remove_tree(path);

  // A container engine mounts files of its own on some of them.
  if (fs::exists(path)) {
    return make_identity_file(path, content);
  }
  fs::create_symlink(file, path);
  return make_identity_file(file, content);
}

Fd cover_with_identity_file(const Path& path) {
  const Path cover = kIdentityFolder / path.filename();
  Fd file = make_identity_file(cover, "");
  check(::mount(cover.c_str(), path.c_str(), nullptr, MS_BIND, nullptr), "cover ", path);
  return file;
}

// In a layer from a snapshot, a workload may have left anything there.
std::optional<std::string> read_if_plain(const char* path) {
  constexpr std::uintmax_t kMaxIdentitySourceBytes = 1U << 20U;
  std::error_code not_regular;
  const std::uintmax_t size = fs::file_size(path, not_regular);
  return not_regular || size == 0 || size > kMaxIdentitySourceBytes ? std::nullopt
                                                                    : try_read_file(path);
}

IdentityFiles make_identity_files() {
  const std::string hosts =
      read_if_plain("/etc/hosts").value_or("127.0.0.1 localhost\n::1 localhost\n");
  const std::string certificates = read_if_plain(kCertificates).value_or("");
  link_to_identity_file("/etc/resolv.conf", "nameserver 127.0.0.53\n");
  return {
      .hostname = link_to_identity_file("/etc/hostname"),
      .hosts = link_to_identity_file("/etc/hosts", hosts),
      .machine_id = link_to_identity_file("/etc/machine-id"),
      .certificates = link_to_identity_file(kCertificates, certificates),
  };
}

bool is_identity_link(const Path& path) {
  std::error_code none;
  return fs::read_symlink(path, none) == kIdentityFolder / path.filename();
}

// A layer from a snapshot has our links in place of the image's files, which we start from.
void uncover_identity_sources() {
  for (const char* path : {"/etc/hosts", kCertificates}) {
    const Path link = concat(kLayerFolder, path);
    if (is_identity_link(link)) {
      fs::remove(link);
    }
  }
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

Fd mount_overlay(const std::string& extra_options) {
  ensure_folder(kLayerFolder, 0755);
  ensure_folder("/disk/work", 0755);
  uncover_identity_sources();
  mount_at(
      "/root", "overlay", "overlay", 0,
      concat("lowerdir=/image,upperdir=", kLayerFolder, ",workdir=/disk/work,", extra_options));

  return Fd(check(::open_tree(AT_FDCWD, kLayerFolder, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC),
                  "open the writable layer"));
}

void furnish_root(Guest& guest, std::int64_t shm_bytes) {
  ensure_folder("/run", 0755);
  mount_at(kIdentityFolder, "tmpfs", "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=755,size=4m");
  mount_at("/dev/shm", "tmpfs", "tmpfs", MS_NOSUID | MS_NODEV,
           concat("mode=1777,size=", shm_bytes));
  furnish_given_root(guest);
  guest.identity.boot_id = cover_with_identity_file("/proc/sys/kernel/random/boot_id");
}

void furnish_given_root(Guest& guest) {
  ensure_folder("/etc", 0755);
  ensure_folder("/tmp", 01777);
  ensure_folder("/work", 01777);
  guest.identity = make_identity_files();
  guest.null_device = open_file("/dev/null", O_RDONLY);
}

std::vector<Path> identity_links() {
  std::vector<Path> links(layers::kIdentityFiles.begin(), layers::kIdentityFiles.end());
  std::erase_if(links, std::not_fn(is_identity_link));
  return links;
}

std::vector<MountPoint> mount_points() {
  const std::unique_ptr<FILE, int (*)(FILE*)> table(::setmntent("/proc/self/mounts", "re"),
                                                    ::endmntent);
  check(table ? 0 : -1, "list the mounts");

  std::vector<MountPoint> all;
  while (const mntent* mount = ::getmntent(table.get())) {
    all.push_back({.source = mount->mnt_fsname,
                   .path = mount->mnt_dir,
                   .writable = ::hasmntopt(mount, MNTOPT_RW) != nullptr});
  }
  return all;
}

}  // namespace cloche::guest
