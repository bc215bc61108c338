#include "libs/tree/walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <optional>
#include <vector>

namespace cloche::tree {
namespace {

class Folder {
 public:
  Folder(int parent, const char* name, std::string_view shown, int flags) {
    Fd fd(check(::openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags), "list ",
                quote(shown)));
    stream_.reset(::fdopendir(fd.get()));
    check(stream_ ? fd.release() : -1, "list ", quote(shown));
  }

  [[nodiscard]] int fd() const { return ::dirfd(stream_.get()); }

  [[nodiscard]] std::vector<std::string> sorted_names() const {
    std::vector<std::string> names;
    while (const dirent* entry = ::readdir(stream_.get())) {
      if (const std::string_view name = entry->d_name; name != "." && name != "..") {
        names.emplace_back(name);
      }
    }
    std::ranges::sort(names);
    return names;
  }

 private:
  std::unique_ptr<DIR, int (*)(DIR*)> stream_{nullptr, ::closedir};
};

class Walk {
 public:
  Walk(const Path& root, const Visitor& visitor)
      : visitor_(&visitor), prefix_((root / "").native()) {}

  void run(const Path& root) {
    visit_all(Folder(AT_FDCWD, root.c_str(), root.native(), 0), prefix_, 1);
  }

 private:
  // Each returns false once the visitor has said to stop.
  bool visit_all(const Folder& folder, const std::string& prefix, unsigned depth) {
    return std::ranges::all_of(folder.sorted_names(), [&](const std::string& name) {
      const std::string path = prefix + name;
      Entry entry{.folder = folder.fd(),
                  .name = name.c_str(),
                  .path = path,
                  .relative = std::string_view(path).substr(prefix_.size()),
                  .depth = depth};
      if (::fstatat(entry.folder, entry.name, &entry.status, AT_SYMLINK_NOFOLLOW) < 0) {
        const int os_error = errno;
        tolerate(path, Error::os(os_error, concat("read ", quote(path))));
        return true;
      }
      return visit(entry);
    });
  }

  bool visit(const Entry& entry) {
    const Step step = visitor_->visit(entry);
    if (step != Step::kEnter || !S_ISDIR(entry.status.st_mode)) {
      return step != Step::kStop;
    }

    std::optional<Folder> folder;
    try {
      // This also bounds the recursion.
      if (entry.path.size() >= PATH_MAX) {
        throw Error::os(ENAMETOOLONG, concat("list ", quote(entry.path)));
      }
      folder.emplace(entry.folder, entry.name, entry.path, O_NOFOLLOW);
    } catch (const Error& error) {
      tolerate(entry.path, error);
      return true;
    }

    const bool finished = visit_all(*folder, entry.path + "/", entry.depth + 1);
    if (finished && visitor_->leave) {
      visitor_->leave(entry);
    }
    return finished;
  }

  void tolerate(const std::string& path, const Error& error) const {
    if (error.os_error() == ENOENT) {
      return;
    }
    if (!visitor_->unreadable) {
      throw error;
    }
    visitor_->unreadable(path, error);
  }

  const Visitor* visitor_;
  std::string prefix_;
};

}  // namespace

void walk(const Path& root, const Visitor& visitor) {
  Walk(root, visitor).run(root);
}

std::string read_link(int folder, const char* name, std::string_view shown) {
  std::string target(PATH_MAX, '\0');
  target.resize(
      check(::readlinkat(folder, name, target.data(), target.size()), "read ", quote(shown)));
  return target;
}

Fd open_regular(int folder, const char* name, std::string_view shown, int flags) {
  // Look first, because opening a device can do more than open it.
  struct stat status{};
  check(::fstatat(folder, name, &status, 0), "read ", quote(shown));
  require_regular(status, shown);
  return Fd(check(::openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags), "read ",
                  quote(shown)));
}

void require_regular(const struct stat& status, std::string_view shown) {
  if (!S_ISREG(status.st_mode)) {
    throw Error(Code::kInvalidArgument,
                concat(quote(shown), S_ISDIR(status.st_mode) ? " is a folder, not a file"
                                                             : " is not a regular file"));
  }
}

}  // namespace cloche::tree
