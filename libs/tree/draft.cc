#include "libs/tree/draft.h"

#include <fcntl.h>
#include <unistd.h>

#include "cloche/error.h"
#include "cloche/random.h"
#include "libs/tree/walk.h"

namespace cloche::tree {
namespace {

namespace fs = std::filesystem;

std::optional<struct stat> status_of_replaced(const Path& path) {
  const std::string name = quote(path.native());
  if (!path.has_filename()) {
    throw Error(Code::kInvalidArgument, concat(name, " names a folder, not a file"));
  }

  struct stat status{};
  const int result = ::stat(path.c_str(), &status);
  if (result < 0 && errno == ENOENT) {
    return std::nullopt;
  }
  check(result, "write ", name);
  require_regular(status, path.native());

  // A rename would not ask.
  check(::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS), "write ", name);
  return status;
}

// The caller has ruled out a loop.
Path follow_links(Path path) {
  while (fs::is_symlink(path)) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return fs::absolute(path);
}

// A file that is a mount of its own, as a container's /etc/hosts is, cannot be replaced.
void overwrite(const Path& target, const Path& content) {
  const Fd source = open_file(content, O_RDONLY);
  const Fd file = open_file(target, O_WRONLY | O_TRUNC);
  std::string buffer(kChunkSize, '\0');
  while (const std::size_t size = read_blocking(source.get(), buffer)) {
    write_to_file(file.get(), {buffer.data(), size}, target.native());
  }
}

}  // namespace

Draft::Draft(Path folder, std::string_view prefix) {
  for (std::error_code ignored; !fs::exists(folder, ignored) && folder.has_relative_path();) {
    folder = folder.parent_path();
  }
  path_ = folder / concat(prefix, random_name());
}

void Draft::move_to(const Path& target) const {
  std::error_code error;
  fs::create_directories(target.parent_path(), error);
  if (error || ::rename(path_.c_str(), target.c_str()) < 0) {
    const int os_error = error ? error.value() : errno;
    throw Error::os(os_error, concat("write ", quote(target.native())));
  }
}

FileDraft::FileDraft(const Path& target)
    : old_(status_of_replaced(target)),
      target_(follow_links(target)),
      draft_(target_.parent_path(), old_ ? kRevisionPrefix : kDraftPrefix) {
  // The new content of a private file is not for others to read meanwhile.
  file_ = Fd(check(
      ::open(draft_.path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old_ ? 0600 : 0666),
      "write ", quote(target_.native())));
}

void FileDraft::append(std::string_view bytes) {
  write_to_file(file_.get(), bytes, target_.native());
}

void FileDraft::commit(std::optional<mode_t> mode) {
  if (old_) {
    const bool same_owner = ::fchown(file_.get(), old_->st_uid, old_->st_gid) == 0;
    mode = mode.value_or(old_->st_mode & (same_owner ? ALLPERMS : ACCESSPERMS));
  }
  if (mode) {
    check(::fchmod(file_.get(), *mode), "write ", quote(target_.native()));
  }

  try {
    draft_.move_to(target_);
  } catch (const Error& error) {
    if (error.os_error() != EBUSY) {
      throw;
    }
    overwrite(target_, draft_.path());
  }
}

void write_to_file(int file, std::string_view bytes, std::string_view shown) {
  while (!bytes.empty()) {
    const ssize_t size = ::write(file, bytes.data(), bytes.size());
    if (size < 0) {
      const int os_error = errno;
      throw Error::os(os_error, concat("write ", quote(shown)));
    }
    bytes.remove_prefix(size);
  }
}

}  // namespace cloche::tree
