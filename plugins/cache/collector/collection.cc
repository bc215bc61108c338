#include "plugins/cache/collector/collection.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <vector>

namespace cloche::collector {
namespace {

namespace fs = std::filesystem;

// All of these can be made again. Kernels are one small entry, and Python's layers have a bound of
// their own.
constexpr std::array kShelves{"disks/v1",        "engines/v1", "goldens/v1",    "images/v1",
                              "images/v1/built", "initrds/v1", "injections/v1", "overlays/v1"};

struct Entry {
  Path path;
  fs::file_time_type used;
  std::int64_t bytes = 0;
};

// Empty if somebody holds it, or if it has gone.
Fd take(const Path& path) {
  Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return fd && try_lock(fd.get()) ? std::move(fd) : Fd();
}

// A draft whose maker has died, or what an interrupted removal has left.
void remove_if_abandoned(const Path& path) {
  const bool is_draft = path.extension() == ".draft";
  const Fd lock = take(is_draft ? Path(path).replace_extension(".lock") : path);
  if (lock) {
    remove_tree(path);
  }
}

std::vector<Entry> survey(const Path& cache_dir) {
  std::vector<Entry> entries;
  for (const char* shelf : kShelves) {
    std::error_code gone;
    for (const fs::directory_entry& found : fs::directory_iterator(cache_dir / shelf, gone)) {
      const Path& path = found.path();
      if (!fs::is_directory(found.symlink_status(gone)) || path.filename() == "built" ||
          path.filename() == "names" || path.filename() == "pulled") {
        continue;
      }

      if (path.has_extension()) {
        remove_if_abandoned(path);
      } else {
        entries.push_back(
            {.path = path, .used = found.last_write_time(gone), .bytes = disk_usage(path)});
      }
    }
  }
  std::ranges::sort(entries, {}, &Entry::used);
  return entries;
}

bool evict(const Entry& entry, const Budget& budget) {
  const Fd lock = take(entry.path);
  std::error_code gone;
  const auto unused = fs::file_time_type::clock::now() - fs::last_write_time(entry.path, gone);
  if (!lock || gone || unused < budget.grace ||
      budget.named_images.contains(entry.path.filename())) {
    return false;
  }
  withdraw_tree(entry.path);
  return true;
}

}  // namespace

Collected collect(const Path& cache_dir, const Budget& budget) {
  const std::vector<Entry> entries = survey(cache_dir);
  Collected collected;
  for (const Entry& entry : entries) {
    collected.bytes_left += entry.bytes;
  }

  for (const Entry& entry : entries) {
    const bool stale = fs::file_time_type::clock::now() - entry.used > budget.max_unused;
    if ((stale || collected.bytes_left > budget.max_bytes) && evict(entry, budget)) {
      ++collected.entries;
      collected.bytes += entry.bytes;
      collected.bytes_left -= entry.bytes;
    }
  }
  return collected;
}

}  // namespace cloche::collector
