#include "cloche/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cloche/error.h"
#include "cloche/host.h"
#include "cloche/program.h"
#include "cloche/wait.h"

namespace cloche {
namespace {

namespace fs = std::filesystem;

}  // namespace

bool note_use(const Path& entry) {
  return ::utimensat(AT_FDCWD, entry.c_str(), nullptr, 0) == 0 || fs::exists(entry);
}

Task<std::unique_ptr<CacheDraft>> CacheDraft::unless_present(Path entry) {
  if (note_use(entry)) {
    co_return nullptr;
  }

  make_private_dirs(entry.parent_path());
  Fd lock = open_file(concat(entry, ".lock"), O_RDWR | O_CREAT);
  if (!try_lock(lock.get())) {
    // A thread that waits for a lock cannot be stopped, but a process can.
    const std::vector<std::string> wait_for_lock{"flock", "3"};
    co_await run_program(wait_for_lock, lock.get());
  }
  if (fs::exists(entry)) {
    co_return nullptr;
  }

  const Path folder = concat(entry, ".draft");
  const auto clear = [&folder] {
    remove_tree(folder);
    make_private_dirs(folder);
  };
  co_await blocking(clear);
  co_return std::make_unique<CacheDraft>(std::move(lock), folder);
}

CacheDraft::~CacheDraft() {
  if (::access(folder_.c_str(), F_OK) != 0) {
    return;
  }

  // It may be a whole image, so a worker removes it, and holds the lock until then.
  using Leftover = std::pair<Fd, Path>;
  const cloche_work_fn remove = [](void* context) {
    const std::unique_ptr<Leftover> leftover(static_cast<Leftover*>(context));
    remove_tree(leftover->second);
  };
  if (auto* leftover = new (std::nothrow) Leftover(std::move(lock_), std::move(folder_))) {
    host().run_blocking(remove, [](void*) {}, leftover);
  }
}

Task<> CacheDraft::publish(Path entry) const {
  return blocking([this, entry = std::move(entry)] {
    sync_contents(folder_);
    make_private_dirs(entry.parent_path());
    check(::rename(folder_.c_str(), entry.c_str()), "publish ", entry);
    sync_file(entry.parent_path());
  });
}

}  // namespace cloche
