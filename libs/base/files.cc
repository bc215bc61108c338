#include "cloche/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cloche/environment.h"
#include "cloche/error.h"
#include "cloche/random.h"

namespace cloche {

namespace fs = std::filesystem;

Fd open_file(const Path& path, int flags, mode_t mode) {
  return Fd(check(::open(path.c_str(), flags | O_CLOEXEC, mode), "open ", path));
}

std::string read_file(const Path& path) {
  return read_to_end(open_file(path, O_RDONLY).get());
}

std::optional<std::string> try_read_file(const Path& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) {
    return std::nullopt;
  }
  return read_to_end(file.get());
}

void write_setting(const Path& path, std::string_view value) {
  const Fd file = open_file(path, O_WRONLY);
  check(::write(file.get(), value.data(), value.size()), "write ", quote(value), " to ", path);
}

void replace_file(const Path& path, std::string_view content) {
  const Path draft = concat(path, ".", random_name());
  const Fd file = open_file(draft, O_WRONLY | O_CREAT | O_EXCL);
  try {
    write_blocking(file.get(), content);
    check(::fdatasync(file.get()), "save ", path);
    check(::rename(draft.c_str(), path.c_str()), "replace ", path);
  } catch (const Error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

void write_new_file(const Path& path, std::string_view content) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
  while (!content.empty()) {
    content.remove_prefix(
        check(::write(file.get(), content.data(), content.size()), "write ", path));
  }
}

void sync_file(const Path& path) {
  check(::fsync(open_file(path, O_RDONLY).get()), "save ", path);
}

void sync_contents(const Path& folder) {
  for (const fs::directory_entry& item : fs::directory_iterator(folder)) {
    if (item.is_directory()) {
      // A tree has too many files to sync one by one.
      check(::syncfs(open_file(item, O_RDONLY).get()), "save ", item.path());
    } else {
      sync_file(item);
    }
  }
  sync_file(folder);
}

bool is_within(const Path& path, const Path& folder) {
  const Path way = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !way.empty() && *way.begin() != "..";
}

bool leads_through(const Path& path, const Path& folder) {
  const Path real = std::filesystem::weakly_canonical(folder);
  Path place;
  for (const Path& part : std::filesystem::absolute(path)) {
    if (!part.empty() && part != "." && part != ".." && !place.empty() && is_within(place, real)) {
      return true;
    }
    place = std::filesystem::weakly_canonical(place / part);
  }
  return is_within(place, real) && !is_within(real, place);
}

void make_private_dirs(const Path& path) {
  int result = ::mkdir(path.c_str(), 0700);
  if (result < 0 && errno == ENOENT && path.has_relative_path()) {
    make_private_dirs(path.parent_path());
    result = ::mkdir(path.c_str(), 0700);
  }
  if (result < 0 && errno != EEXIST) {
    check(result, "make the folder ", path);
  }
}

void remove_tree(const Path& path) noexcept {
  std::error_code error;
  if (fs::is_directory(fs::symlink_status(path, error))) {
    ::chmod(path.c_str(), 0700);
    for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
      remove_tree(entry->path());
    }
  }
  fs::remove(path, error);
}

Path hide_tree(const Path& path) {
  Path hidden = concat(path, ".", random_name());
  return ::rename(path.c_str(), hidden.c_str()) == 0 ? hidden : path;
}

void withdraw_tree(const Path& path) {
  remove_tree(hide_tree(path));
}

std::int64_t disk_usage(const Path& path) {
  std::int64_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path, error), end; entry != end;
       entry.increment(error)) {
    if (struct stat status{}; ::lstat(entry->path().c_str(), &status) == 0) {
      bytes += status.st_blocks * S_BLKSIZE;
    }
  }
  return bytes;
}

void for_each_extent(int fd, off_t size, const std::function<void(off_t, off_t)>& visit) {
  for (off_t end = 0; end < size;) {
    const off_t begin = ::lseek(fd, end, SEEK_DATA);
    end = begin < 0 ? begin : ::lseek(fd, begin, SEEK_HOLE);
    if (begin >= size || (end < 0 && errno == ENXIO)) {
      return;
    }
    visit(begin, std::min(check(end, "find the holes of a file"), size));
  }
}

void copy_sparse(const Path& from, const Path& to) {
  const Fd source = open_file(from, O_RDONLY);
  const Fd copy = open_file(to, O_WRONLY | O_CREAT | O_EXCL);
  const off_t size = ::lseek(source.get(), 0, SEEK_END);
  check(::ftruncate(copy.get(), size), "size ", to);

  for_each_extent(source.get(), size, [&](off_t offset, off_t end) {
    check(::lseek(copy.get(), offset, SEEK_SET), "write ", to);
    for (ssize_t sent = 1; sent > 0 && offset < end;) {
      sent = check(::sendfile(copy.get(), source.get(), &offset, end - offset), "write ", to);
    }
  });
}

bool try_link(const Path& from, const Path& to) {
  const int result = ::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW);
  if (result < 0 && (errno == EXDEV || errno == EPERM || errno == EMLINK || errno == ENOTSUP)) {
    return false;
  }
  return check(result, "link ", from, " to ", to) == 0;
}

void link_or_copy(const Path& from, const Path& to) {
  if (!try_link(from, to)) {
    copy_sparse(from, to);
  }
}

bool try_lock(int fd) {
  const int result = ::flock(fd, LOCK_EX | LOCK_NB);
  if (result < 0 && errno == EWOULDBLOCK) {
    return false;
  }
  return check(result, "lock a file") == 0;
}

std::optional<Path> find_program(std::string_view name) {
  if (name.find('/') != std::string_view::npos) {
    const Path path = fs::absolute(name);
    return ::access(path.c_str(), X_OK) == 0 ? std::optional(path) : std::nullopt;
  }

  const std::string folders = concat(variable("PATH").value_or(""), ":/usr/bin:/usr/sbin:/sbin");
  for (const std::string_view folder : split(folders, ":")) {
    Path candidate = Path(folder) / name;
    if (candidate.is_absolute() && ::access(candidate.c_str(), X_OK) == 0) {
      return candidate;
    }
  }
  return std::nullopt;
}

Path this_program() {
  return fs::read_symlink("/proc/self/exe");
}

}  // namespace cloche
