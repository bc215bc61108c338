#include "cloche/claim.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "cloche/error.h"

namespace cloche {
namespace {

Fd open_folder(const Path& path) {
  return Fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// Between opening a folder and locking it, it can be removed and made again.
bool is_still_at(const Fd& folder, const Path& path) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(folder.get(), &opened) == 0 && ::lstat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

Fd claim_new_folder(const Path& path) {
  // A sweep can remove the folder between its making and its locking.
  while (true) {
    check(::mkdir(path.c_str(), 0700), "make the folder ", path);
    if (Fd folder = open_folder(path)) {
      check(::flock(folder.get(), LOCK_EX), "lock ", path);
      if (is_still_at(folder, path)) {
        return folder;
      }
    }
  }
}

void sweep_unclaimed(const Path& parent, std::string_view prefix,
                     const std::function<void(const Path&)>& remove) {
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(parent, unreadable)) {
    if (entry.path().filename().native().starts_with(prefix)) {
      if (const Fd folder = open_folder(entry.path());
          folder && try_lock(folder.get()) && is_still_at(folder, entry.path())) {
        remove(entry.path());
      }
    }
  }
}

}  // namespace cloche
