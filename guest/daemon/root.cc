#include "guest/daemon/root.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cloche/error.h"

namespace cloche::guest {
namespace {

namespace fs = std::filesystem;

constexpr const char* kIdentityFolder = "/run/cloche";
constexpr const char* kCertificates = "/etc/ssl/certs/ca-certificates.crt";

Fd make_identity_file(const Path& path, std::string_view content) {
  Fd file = open_file(path, O_RDWR | O_CREAT, 0644);
  write_blocking(file.get(), content);
  return file;
}

// A link and not a mount, so that people can still replace the file.
Fd link_to_identity_file(const Path& path, std::string_view content = "") {
  const Path file = kIdentityFolder / path.filename();
  fs::create_directories(path.parent_path());
  remove_tree(path);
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
  constexpr std::uintmax_t kMaxBytes = 1U << 20U;
  std::error_code not_regular;
  const std::uintmax_t size = fs::file_size(path, not_regular);
  return not_regular || size == 0 || size > kMaxBytes ? std::nullopt : try_read_file(path);
}

IdentityFiles make_identity_files() {
  const std::string hosts =
      read_if_plain("/etc/hosts").value_or("127.0.0.1 localhost\n::1 localhost\n");
  const std::string certificates = read_if_plain(kCertificates).value_or("");
  mount_at(kIdentityFolder, "tmpfs", "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=755,size=4m");
  link_to_identity_file("/etc/resolv.conf", "nameserver 127.0.0.53\n");
  return {
      .hostname = link_to_identity_file("/etc/hostname"),
      .hosts = link_to_identity_file("/etc/hosts", hosts),
      .machine_id = link_to_identity_file("/etc/machine-id"),
      .boot_id = cover_with_identity_file("/proc/sys/kernel/random/boot_id"),
      .certificates = link_to_identity_file(kCertificates, certificates),
  };
}

// A layer from a snapshot has our links in place of the image's files, which we start from.
void uncover_identity_sources() {
  for (const char* path : {"/etc/hosts", kCertificates}) {
    const Path link = concat(kLayerFolder, path);
    if (std::error_code none; fs::read_symlink(link, none) == kIdentityFolder / link.filename()) {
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
  ensure_folder("/etc", 0755);
  ensure_folder("/run", 0755);
  ensure_folder("/tmp", 01777);
  ensure_folder("/work", 01777);

  guest.identity = make_identity_files();
  guest.null_device = open_file("/dev/null", O_RDONLY);
  mount_at("/dev/shm", "tmpfs", "tmpfs", MS_NOSUID | MS_NODEV,
           concat("mode=1777,size=", shm_bytes));
}

}  // namespace cloche::guest
