// Looking at, making, moving and removing the entries of folders.
#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "guest/daemon/files/files.h"
#include "guest/daemon/files/globs.h"
#include "libs/tree/draft.h"
#include "libs/tree/walk.h"

namespace cloche::guest {
namespace {

namespace fs = std::filesystem;
using tree::Step;

struct stat status_of(const std::string& path, std::string_view verb, bool follow = false) {
  struct stat status{};
  check(::fstatat(AT_FDCWD, path.c_str(), &status, follow ? 0 : AT_SYMLINK_NOFOLLOW), verb, " ",
        quote(path));
  return status;
}

void describe(wire::FileInfo& info, const std::string& path, const struct stat& status) {
  constexpr std::int64_t kFarOff = std::int64_t{1} << 40;
  info.set_path(path);
  info.set_mode(status.st_mode);
  info.set_size(status.st_size);
  info.set_uid(status.st_uid);
  info.set_gid(status.st_gid);
  info.set_modified_unix_ms(std::clamp(status.st_mtim.tv_sec, -kFarOff, kFarOff) * 1000 +
                            status.st_mtim.tv_nsec / 1'000'000);

  if (S_ISLNK(status.st_mode)) {
    std::error_code unreadable;
    info.set_link_target(fs::read_symlink(path, unreadable).native());
  }
}

// With a slash at its end, a link to a folder would stand for the folder.
std::string entry_named(std::string path, std::string_view verb) {
  path.erase(path.find_last_not_of('/') + 1);
  if (const Path name = Path(path).filename(); name.empty() || name == "..") {
    throw Error(Code::kInvalidArgument, concat("cannot ", verb, " ", quote(path + "/"),
                                               R"(, which is the root or ends in "..")"));
  }
  return path;
}

// `given` is a path as the caller wrote it, for `entry` or for where that is to go.
void require_folder_if_slashed(const std::string& given, const Path& entry) {
  if (std::error_code ignored;
      given.ends_with('/') && fs::exists(entry, ignored) && !fs::is_directory(entry, ignored)) {
    throw Error(Code::kInvalidArgument,
                concat(quote(given), " names a folder, but ", quote(entry.native()), " is a file"));
  }
}

void remove_entry(const std::string& path, bool recursive) {
  const bool is_folder = S_ISDIR(status_of(path, "remove").st_mode);
  if (is_folder && recursive) {
    const auto unlink = [](const tree::Entry& entry, int flags) {
      if (const int result = ::unlinkat(entry.folder, entry.name, flags); errno != ENOENT) {
        check(result, "remove ", quote(entry.path));
      }
    };
    const auto visit = [&unlink](const tree::Entry& entry) {
      if (!S_ISDIR(entry.status.st_mode)) {
        unlink(entry, 0);
      }
      return Step::kEnter;
    };
    tree::walk(path, {.visit = visit,
                      .leave = [&unlink](const auto& entry) { unlink(entry, AT_REMOVEDIR); }});
  }

  const int result = ::unlinkat(AT_FDCWD, path.c_str(), is_folder ? AT_REMOVEDIR : 0);
  if (result < 0 && errno == ENOTEMPTY) {
    throw Error(Code::kConflict, concat("the folder ", quote(path),
                                        " is not empty; only a recursive removal takes it"));
  }
  check(result, "remove ", quote(path));
}

void copy_entry(const Path& from, const Path& to) {
  const struct stat status = status_of(from, "move");
  if (S_ISDIR(status.st_mode)) {
    fs::create_directory(to);
    for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
      copy_entry(entry.path(), to / entry.path().filename());
    }
  } else if (S_ISLNK(status.st_mode)) {
    fs::copy_symlink(from, to);
  } else if (S_ISREG(status.st_mode)) {
    fs::copy_file(from, to);
  } else {
    check(::mknod(to.c_str(), status.st_mode, status.st_rdev), "move ", quote(from.native()));
  }

  const bool same_owner = ::lchown(to.c_str(), status.st_uid, status.st_gid) == 0;
  if (!S_ISLNK(status.st_mode)) {
    ::chmod(to.c_str(), status.st_mode & (same_owner ? ALLPERMS : ACCESSPERMS));
  }
  const std::array times{status.st_atim, status.st_mtim};
  ::utimensat(AT_FDCWD, to.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

// Between file systems, and for a folder of the image, which an overlay may refuse to rename.
void move_by_copying(const Path& from, const Path& to) {
  check(::faccessat(AT_FDCWD, from.parent_path().c_str(), W_OK, AT_EACCESS), "move ",
        quote(from.native()));
  const tree::Draft draft(to.parent_path());
  copy_entry(from, draft.path());
  draft.move_to(to);
  remove_entry(from, true);
}

bool is_within(const Path& inner, const Path& outer) {
  return inner.native().starts_with((outer / "").native());
}

}  // namespace

wire::Reply describe_file(const std::string& path, bool follow) {
  wire::Reply reply;
  describe(*reply.mutable_file(), path, status_of(path, "stat", follow));
  return reply;
}

wire::Reply list_folder(const wire::FileRequest& request, HostStream& stream) {
  const auto& order = request.list();
  const Selection selection(request);
  const Path after = order.after();
  std::uint32_t left = order.limit();

  const auto visit = [&](const tree::Entry& entry) {
    stream.require_open();
    if (selection.excludes(entry.relative)) {
      return Step::kSkip;
    }

    // Paths compare in the order of the walk.
    if (!after.empty() && Path(entry.path) <= after) {
      if (entry.path != after && !is_within(after, entry.path)) {
        return Step::kSkip;
      }
    } else if (selection.includes(entry.relative)) {
      wire::Event event;
      describe(*event.mutable_file(), entry.path, entry.status);
      stream.report(event);
      if (--left == 0) {
        return Step::kStop;
      }
    }
    return entry.depth == order.depth() ? Step::kSkip : Step::kEnter;
  };
  tree::walk(request.path(), {.visit = visit, .unreadable = [](const auto&, const auto&) {}});
  return done();
}

wire::Reply make_folder(const wire::FileRequest& request) {
  const std::string name = quote(request.path());
  std::error_code error;
  if (fs::exists(fs::symlink_status(request.path(), error)) &&
      !fs::is_directory(request.path(), error)) {
    throw Error(Code::kConflict, concat(name, " exists, and is not a folder"));
  }

  const bool made = fs::create_directories(request.path(), error);
  if (error) {
    throw Error::os(error.value(), concat("make the folder ", name));
  }
  if (made && request.make_folder().has_mode()) {
    check(::chmod(request.path().c_str(), request.make_folder().mode()), "set the mode of ", name);
  }
  return describe_file(request.path(), true);
}

wire::Reply move_file(const wire::FileRequest& request) {
  const Path from = entry_named(request.path(), "move");
  const Path to = entry_named(request.move().to(), "replace");
  const std::string operation = concat("move ", quote(from.native()), " to ", quote(to.native()));
  status_of(from, "move");
  require_folder_if_slashed(request.path(), from);
  require_folder_if_slashed(request.move().to(), from);

  if (is_within(fs::weakly_canonical(to.parent_path()) / to.filename(),
                fs::canonical(from.parent_path()) / from.filename())) {
    throw Error(Code::kInvalidArgument, concat("cannot ", operation, ", which is inside it"));
  }
  if (!request.move().overwrite() && fs::exists(fs::symlink_status(to))) {
    throw Error(Code::kConflict,
                concat(quote(to.native()), " exists; ask to overwrite it, or choose another path"));
  }

  fs::create_directories(to.parent_path());
  int result = ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(),
                           request.move().overwrite() ? 0 : RENAME_NOREPLACE);
  if (result < 0 && errno == EINVAL) {
    result = ::rename(from.c_str(), to.c_str());  // Not every file system knows that flag.
  }
  if (result < 0 && errno == EXDEV) {
    move_by_copying(from, to);
  } else {
    check(result, operation);
  }
  return describe_file(to, false);
}

wire::Reply remove_file(const wire::FileRequest& request) {
  const std::string path = entry_named(request.path(), "remove");
  require_folder_if_slashed(request.path(), path);
  remove_entry(path, request.remove().recursive());
  return done();
}

}  // namespace cloche::guest
