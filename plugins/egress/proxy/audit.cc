#include "plugins/egress/proxy/audit.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "cloche/error.h"
#include "cloche/host.h"

namespace cloche::egress {
namespace {

constexpr off_t kMaxBytes = off_t{64} << 20;

}  // namespace

Audit::Audit(Path path) : path_(std::move(path)) {
  make_private_dirs(path_.parent_path());
  open();
}

void Audit::write(const AuditLine& line) noexcept {
  try {
    // Several nodes may share the file, and another may have put it aside already.
    if (struct stat ours{};
        ::fstat(file_.get(), &ours) == 0 && (ours.st_size > kMaxBytes || ours.st_nlink == 0)) {
      if (std::error_code gone; std::filesystem::equivalent(path_, path_of(file_.get()), gone)) {
        std::filesystem::rename(path_, concat(path_, ".1"));
      }
      open();
    }
    write_blocking(file_.get(), encode(line) + "\n");
    failing_ = false;
  } catch (const std::exception& error) {
    if (!std::exchange(failing_, true)) {
      log(CLOCHE_LOG_ERROR, "the audit log ", path_, " is losing lines: ", error.what());
    }
  }
}

void Audit::open() {
  file_ = open_file(path_, O_WRONLY | O_CREAT | O_APPEND);
}

}  // namespace cloche::egress
