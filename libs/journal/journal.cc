#include "libs/journal/journal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "cloche/error.h"
#include "cloche/host.h"

namespace cloche {

Journal::Journal(Path path, std::int64_t max_bytes, std::int64_t keep)
    : path_(std::move(path)), max_bytes_(max_bytes), keep_(keep) {
  make_private_dirs(path_.parent_path());
  open();
}

void Journal::write(std::string_view lines) noexcept {
  try {
    // Several nodes may share the file, and another may have put it aside already.
    if (struct stat ours{}; ::fstat(file_.get(), &ours) == 0 &&
                            (ours.st_size >= max_bytes_ || ours.st_nlink == 0 || failing_)) {
      if (std::error_code gone; ours.st_size >= max_bytes_ &&
                                std::filesystem::equivalent(path_, path_of(file_.get()), gone)) {
        rotate();
      }
      open();
    }
    write_blocking(file_.get(), lines);
    failing_ = false;
  } catch (const std::exception& error) {
    if (!std::exchange(failing_, true)) {
      log(CLOCHE_LOG_ERROR, "the journal ", path_, " is losing lines: ", error.what());
    }
  }
}

// A crash or a full disk may have left half a line, which must not take the next with it.
void Journal::open() {
  file_ = open_file(path_, O_RDWR | O_CREAT | O_APPEND);
  const off_t size = ::lseek(file_.get(), 0, SEEK_END);
  if (char last = '\n'; size > 0 && ::pread(file_.get(), &last, 1, size - 1) == 1 && last != '\n') {
    write_blocking(file_.get(), "\n");
  }
}

void Journal::rotate() const {
  for (std::int64_t age = keep_; age > 1; --age) {
    static_cast<void>(
        ::rename(concat(path_, ".", age - 1).c_str(), concat(path_, ".", age).c_str()));
  }
  std::filesystem::rename(path_, concat(path_, ".1"));
}

}  // namespace cloche
