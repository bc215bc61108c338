#include "libs/tree/tree_draft.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <ranges>
#include <vector>

#include "libs/tree/walk.h"

namespace cloche::tree {
namespace {

namespace fs = std::filesystem;

constexpr int kFolderFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

[[noreturn]] void refuse(std::string_view name, std::string_view why) {
  throw Error(Code::kInvalidArgument, concat("the archive's entry ", quote(name), " ", why));
}

// Without "." and doubled slashes. The root is "".
std::string tidy(std::string_view name) {
  if (name.starts_with('/')) {
    refuse(name, "is an absolute path");
  }

  std::string result;
  for (const std::string_view part : split(name, "/")) {
    if (part == "..") {
      refuse(name, "could lead out of the target, since it holds \"..\"");
    }
    if (part != ".") {
      result.append(result.empty() ? "" : "/").append(part);
    }
  }
  return result;
}

std::array<timespec, 2> times_of(const Attributes& attributes) {
  return {{{.tv_nsec = UTIME_OMIT}, attributes.modified}};
}

Path resolve_target(const Path& target) {
  std::error_code error;
  const Path resolved = fs::weakly_canonical(fs::absolute(target), error);
  if (error) {
    throw Error::os(error.value(), concat("write to ", quote(target.native())));
  }
  if (fs::exists(fs::symlink_status(resolved)) && !fs::is_directory(resolved)) {
    throw Error(Code::kInvalidArgument, concat(quote(target.native()), " is not a folder"));
  }
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

std::uint64_t mount_of(const Path& path) {
  struct statx status{};
  ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_MNT_ID, &status);
  return (status.stx_mask & STATX_MNT_ID) != 0
             ? status.stx_mnt_id
             : makedev(status.stx_dev_major, status.stx_dev_minor);
}

[[noreturn]] void refuse_clash(const Path& path, mode_t old_mode) {
  const char* why = " is a file, but its replacement is a folder; remove it first";
  if (S_ISDIR(old_mode)) {
    why = " is a folder, but its replacement is not; remove it first";
  } else if (S_ISLNK(old_mode)) {
    why = " is a link, which is not followed; copy that folder to where the link leads";
  }
  throw Error(Code::kConflict, concat(quote(path.native()), why));
}

}  // namespace

TreeDraft::TreeDraft(const Path& target) : target_(resolve_target(target)), draft_(target_) {
  check(::mkdir(draft_.path().c_str(), 0700), "write to ", quote(target_.native()));
  root_ = open_file(draft_.path(), kFolderFlags);
  open_folder_ = open_file(draft_.path(), kFolderFlags);
  new_folders_[""] = {.mode = 0755, .modified = {.tv_nsec = UTIME_OMIT}};
}

TreeDraft::Slot TreeDraft::slot_for(std::string_view name) {
  const std::string path = tidy(name);
  if (path.empty()) {
    refuse(name, "is the target itself, and so must be a folder");
  }
  if (std::max(draft_.path().native().size(), target_.native().size()) + path.size() >=
      PATH_MAX - 1) {
    refuse(name, "has too long a path");
  }

  const std::size_t slash = path.rfind('/');
  const std::string parent = slash == std::string::npos ? "" : path.substr(0, slash);
  if (parent != open_name_) {
    Fd folder(check(::openat(root_.get(), ".", kFolderFlags), "unpack ", quote(name)));
    for (const std::string_view view : split(parent, "/")) {
      const std::string part(view);
      int inner = ::openat(folder.get(), part.c_str(), kFolderFlags);
      if (inner < 0 && errno == ENOENT && ::mkdirat(folder.get(), part.c_str(), 0755) == 0) {
        inner = ::openat(folder.get(), part.c_str(), kFolderFlags);
      }
      if (inner < 0 && errno == ENOTDIR) {
        refuse(name, concat("is under ", quote(part), ", which is a link or a file"));
      }
      folder = Fd(check(inner, "unpack ", quote(name)));
    }
    open_folder_ = std::move(folder);
    open_name_ = parent;
  }
  return {.folder = open_folder_.get(), .name = path.substr(slash + 1)};
}

// `make` is a system call that fails with EEXIST rather than follow a link.
template <class Make>
int TreeDraft::create(std::string_view name, Make make) {
  const Slot slot = slot_for(name);
  int result = make(slot.folder, slot.name.c_str());
  if (result < 0 && errno == EEXIST && ::unlinkat(slot.folder, slot.name.c_str(), 0) == 0) {
    result = make(slot.folder, slot.name.c_str());
  }
  return result >= 0 ? result : check(result, "unpack ", quote(name));
}

void TreeDraft::add_folder(std::string_view name, Attributes attributes) {
  const std::string path = tidy(name);
  if (!path.empty()) {
    create(name, [&attributes](int folder, const char* leaf) {
      const int result = ::mkdirat(folder, leaf, attributes.mode | S_IRWXU);
      const int os_error = errno;
      if (result < 0 && Fd(::openat(folder, leaf, kFolderFlags))) {
        return 0;
      }
      errno = os_error;
      return result;
    });
  }
  new_folders_[path] = attributes;
}

void TreeDraft::add_symlink(std::string_view name, const char* target, Attributes attributes) {
  create(name, [&](int folder, const char* leaf) {
    return ::symlinkat(target, folder, leaf) < 0
               ? -1
               : ::utimensat(folder, leaf, times_of(attributes).data(), AT_SYMLINK_NOFOLLOW);
  });
}

void TreeDraft::add_hard_link(std::string_view name, std::string_view original) {
  const Slot source = slot_for(original);
  const Fd source_folder(check(::openat(source.folder, ".", kFolderFlags), "unpack ", quote(name)));
  if (::faccessat(source.folder, source.name.c_str(), F_OK, AT_SYMLINK_NOFOLLOW | AT_EACCESS) < 0 ||
      new_folders_.contains(tidy(original))) {
    refuse(name, concat("is a hard link to ", quote(original), ", which is no file before it"));
  }

  // GNU tar writes such a link for a file that it was given twice.
  if (tidy(name) != tidy(original)) {
    create(name, [&](int folder, const char* leaf) {
      return ::linkat(source_folder.get(), source.name.c_str(), folder, leaf, 0);
    });
  }
}

void TreeDraft::add_pipe(std::string_view name, Attributes attributes) {
  create(name, [&attributes](int folder, const char* leaf) {
    return ::mkfifoat(folder, leaf, attributes.mode);
  });
}

Fd TreeDraft::add_file(std::string_view name) {
  return Fd(create(name, [](int folder, const char* leaf) {
    return ::openat(folder, leaf, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  }));
}

void TreeDraft::finish_file(const Fd& file, std::string_view name, Attributes attributes) {
  if (::fchmod(file.get(), attributes.mode) < 0 ||
      ::futimens(file.get(), times_of(attributes).data()) < 0) {
    const int os_error = errno;
    throw Error::os(os_error, concat("unpack ", quote(name)));
  }
}

void TreeDraft::commit() {
  if (fs::exists(target_)) {
    merge();
  } else {
    draft_.move_to(target_);
  }

  for (const auto& [name, attributes] : std::views::reverse(new_folders_)) {
    const Path path = target_ / name;
    ::chmod(path.c_str(), attributes.mode);
    ::utimensat(AT_FDCWD, path.c_str(), times_of(attributes).data(), 0);
  }
}

void TreeDraft::merge() {
  new_folders_.erase("");

  const std::uint64_t own_mount = mount_of(draft_.path());
  std::vector<std::string> moves;
  const auto plan = [&](const Entry& entry) {
    const Path path = target_ / entry.relative;
    struct stat old{};
    const bool exists = ::lstat(path.c_str(), &old) == 0;
    const bool is_folder = S_ISDIR(entry.status.st_mode);

    if (exists && is_folder != S_ISDIR(old.st_mode)) {
      refuse_clash(path, old.st_mode);
    }
    if (exists && is_folder) {
      new_folders_.erase(std::string(entry.relative));
      return Step::kEnter;
    }

    if (mount_of(exists ? path : path.parent_path()) != own_mount) {
      throw Error(Code::kInvalidArgument,
                  concat(quote(path.native()), " is on another file system than ",
                         quote(target_.native()), "; copy that part by itself"));
    }
    check(::faccessat(AT_FDCWD, path.parent_path().c_str(), W_OK | X_OK, AT_EACCESS), "write ",
          quote(path.native()));
    moves.emplace_back(entry.relative);
    return Step::kSkip;
  };
  walk(draft_.path(), {.visit = plan});

  for (const std::string& name : moves) {
    const Path path = target_ / name;
    check(::renameat(root_.get(), name.c_str(), AT_FDCWD, path.c_str()), "write ",
          quote(path.native()));
  }
}

}  // namespace cloche::tree
