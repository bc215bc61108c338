#include "plugins/stores/s3/cache.h"

#include <map>

#include "cloche/cache.h"
#include "cloche/host.h"

namespace cloche::s3 {
namespace {

namespace fs = std::filesystem;

void share_files(const Path& from, const Path& to) {
  for (const fs::directory_entry& file : fs::directory_iterator(from)) {
    link_or_copy(file, to / file.path().filename());
  }
}

}  // namespace

bool Cache::fill(const std::string& key, const Path& folder) {
  const std::scoped_lock lock(mutex_);
  if (!note_use(root_ / key)) {
    return false;
  }
  share_files(root_ / key, folder);
  return true;
}

void Cache::add(const std::string& key, const Path& folder) {
  const std::scoped_lock lock(mutex_);
  const Path draft = root_ / "draft.tmp";
  try {
    if (!fs::exists(root_ / key) && disk_usage(folder) < max_bytes_) {
      remove_tree(draft);
      make_private_dirs(draft);
      share_files(folder, draft);
      sync_contents(draft);
      fs::rename(draft, root_ / key);
      trim();
    }
  } catch (const std::exception& error) {
    remove_tree(draft);
    log(CLOCHE_LOG_WARNING, "cannot cache ", key, ": ", error.what());
  }
}

void Cache::remove(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  withdraw_tree(root_ / key);
}

void Cache::trim() {
  std::multimap<fs::file_time_type, Path, std::greater<>> newest_first;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_)) {
    newest_first.emplace(entry.last_write_time(), entry);
  }

  std::int64_t total = 0;
  for (const auto& [time, entry] : newest_first) {
    total += disk_usage(entry);
    if (total > max_bytes_) {
      withdraw_tree(entry);
    }
  }
}

}  // namespace cloche::s3
