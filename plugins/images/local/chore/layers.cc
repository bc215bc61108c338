#include "plugins/images/local/chore/layers.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "libs/jail/protocol.h"
#include "libs/oci/bundle.h"

namespace cloche::images {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWhiteout = ".wh.";
constexpr std::string_view kOpaque = ".wh..wh..opq";

// A name that is not in the locale's encoding gives a warning, and its bytes all the same.
int expect(archive* reader, int result) {
  if (result < ARCHIVE_WARN || result == ARCHIVE_RETRY) {
    const char* cause = ::archive_error_string(reader);
    oci::refuse("it is no sound tar archive: ", printable(cause == nullptr ? "" : cause));
  }
  return result;
}

Path place_of(const char* name) {
  const Path inside = Path(name == nullptr ? "" : name).relative_path().lexically_normal();
  if (!inside.empty() && *inside.begin() == "..") {
    oci::refuse("its entry ", quote(name), " leads outside the image");
  }
  const Path path = ("/" / inside).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

bool is_folder(const Path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

timespec time_of(archive_entry* entry) {
  return {.tv_sec = ::archive_entry_mtime(entry), .tv_nsec = ::archive_entry_mtime_nsec(entry)};
}

void set_time(const Path& path, timespec time) {
  const std::array times{time, time};
  ::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

// An overlay's own attributes would steer the one that a sandbox lays over the image.
bool is_kept(std::string_view attribute) {
  return (attribute.starts_with("user.") && !attribute.starts_with("user.overlay.")) ||
         attribute == "security.capability" || attribute.starts_with("system.posix_acl_");
}

// A change of owner would clear set-id bits and capabilities, so it comes first.
void set_attributes(const Path& path, archive_entry* entry) {
  const std::string shown = quote(path.native());
  const la_int64_t uid = ::archive_entry_uid(entry);
  const la_int64_t gid = ::archive_entry_gid(entry);
  if (std::min(uid, gid) < 0 || std::max(uid, gid) >= jail::kIdsPerJail) {
    oci::refuse(shown, " belongs to ", uid, ":", gid, ", and a sandbox's ids end at ",
                jail::kIdsPerJail - 1);
  }
  check(::lchown(path.c_str(), uid, gid), "give ", shown, " its owner");
  if (::archive_entry_filetype(entry) == AE_IFLNK) {
    return;
  }
  check(::chmod(path.c_str(), ::archive_entry_perm(entry)), "give ", shown, " its mode");

  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  ::archive_entry_xattr_reset(entry);
  while (::archive_entry_xattr_next(entry, &name, &value, &size) == ARCHIVE_OK) {
    if (is_kept(name)) {
      check(::lsetxattr(path.c_str(), name, value, size, 0), "give ", shown, " the attribute ",
            quote(name));
    }
  }
}

}  // namespace

void LayerApplier::apply(int source) {
  const std::unique_ptr<archive, int (*)(archive*)> reader(::archive_read_new(),
                                                           ::archive_read_free);
  reader_ = reader.get();
  own_paths_ = {"/"};
  folder_times_.clear();

  ::archive_read_support_format_tar(reader_);
  ::archive_read_support_format_empty(reader_);
  expect(reader_, ::archive_read_open_fd(reader_, source, kBulkChunkSize));
  for (archive_entry* entry = nullptr;
       expect(reader_, ::archive_read_next_header(reader_, &entry)) != ARCHIVE_EOF;) {
    add(entry);
  }

  for (const auto& [path, time] : folder_times_) {
    set_time(path, time);
  }
}

void LayerApplier::add(archive_entry* entry) {
  entries_->spend(1);
  const Path path = place_of(::archive_entry_pathname(entry));
  const std::string name = path.filename();
  if (name.empty()) {
    return;
  }

  make_parents(path);
  if (name == kOpaque) {
    hide_content(path.parent_path());
  } else if (name.starts_with(kWhiteout)) {
    const std::string hidden = name.substr(kWhiteout.size());
    if (hidden.empty() || hidden == "." || hidden == "..") {
      oci::refuse("its whiteout ", quote(path.native()), " names no file");
    }
    hide(path.parent_path() / hidden);
  } else if (make(path, entry)) {
    own_paths_.insert(path);
  }
}

// A whiteout is for the layers below, wherever it stands in its own.
void LayerApplier::hide(const Path& path) {
  if (!own_paths_.contains(path)) {
    fs::remove_all(path);
  } else if (is_folder(path)) {
    hide_content(path);
  }
}

void LayerApplier::hide_content(const Path& folder) {
  const fs::directory_iterator listing(folder);
  for (const Path& path : std::vector<Path>(begin(listing), end(listing))) {
    hide(path);
  }
}

void LayerApplier::make_parents(const Path& path) {
  const Path parent = path.parent_path();
  if (own_paths_.contains(parent)) {
    return;
  }

  make_parents(parent);
  if (::mkdir(parent.c_str(), 0755) == 0) {
    entries_->spend(1);
  }
  own_paths_.insert(parent);
}

// A sandbox has a /dev of its own, and can open no device elsewhere. So those are left out.
bool LayerApplier::make(const Path& path, archive_entry* entry) {
  const char* original = ::archive_entry_hardlink(entry);
  const char* target = ::archive_entry_symlink(entry);
  const mode_t type = ::archive_entry_filetype(entry);
  const std::string shown = quote(path.native());

  if (original != nullptr && place_of(original) == path) {
    return true;
  }
  const bool merges = type == AE_IFDIR && is_folder(path);
  if (!merges && ::unlink(path.c_str()) < 0 && errno == EISDIR) {
    fs::remove_all(path);
  }

  if (original != nullptr) {
    check(::link(place_of(original).c_str(), path.c_str()), "link ", shown, " to ",
          quote(original));
    return true;
  }
  if (type == AE_IFREG) {
    write_file(path, entry);
  } else if (type == AE_IFDIR) {
    check(merges ? 0 : ::mkdir(path.c_str(), 0700), "make ", shown);
    folder_times_.emplace_back(path, time_of(entry));
  } else if (type == AE_IFLNK) {
    check(::symlink(target == nullptr ? "" : target, path.c_str()), "make ", shown);
  } else if (type == AE_IFIFO) {
    check(::mkfifo(path.c_str(), 0600), "make ", shown);
  } else {
    return false;
  }

  set_attributes(path, entry);
  set_time(path, time_of(entry));
  return true;
}

// Holes count, since the EROFS file fills them.
void LayerApplier::write_file(const Path& path, archive_entry* entry) {
  const off_t length = ::archive_entry_size(entry);
  bytes_->spend(length);
  const Fd file(check(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "make ",
                      quote(path.native())));

  const void* data = nullptr;
  std::size_t size = 0;
  off_t position = 0;
  for (la_int64_t offset = 0;
       expect(reader_, ::archive_read_data_block(reader_, &data, &size, &offset)) != ARCHIVE_EOF;) {
    if (offset < 0 || offset > length - static_cast<off_t>(size)) {
      oci::refuse(quote(path.native()), " is longer than its header says");
    }
    if (offset != position) {
      check(::lseek(file.get(), offset, SEEK_SET), "write ", quote(path.native()));
    }
    write_blocking(file.get(), {static_cast<const char*>(data), size});
    position = offset + static_cast<off_t>(size);
  }
  if (position < length) {
    check(::ftruncate(file.get(), length), "write ", quote(path.native()));
  }
}

}  // namespace cloche::images
