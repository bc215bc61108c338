#include "guest/daemon/own_files.h"

#include <unistd.h>

#include <set>

#include "guest/daemon/root.h"
#include "libs/tree/walk.h"

namespace cloche::guest {
namespace {

// Workers share the descriptor, and with it any offset.
std::string read_index(const Fd& file) {
  std::string index;
  std::string piece(kChunkSize, '\0');
  while (const ssize_t size =
             check(::pread(file.get(), piece.data(), piece.size(), std::ssize(index)),
                   "read the image's index")) {
    index.append(piece, 0, size);
  }
  return index;
}

}  // namespace

layers::Exclusion furniture() {
  std::set<std::string, std::less<>> paths;
  for (const MountPoint& mount : mount_points()) {
    paths.insert(mount.path.substr(1));
  }
  for (const Path& link : identity_links()) {
    paths.insert(link.relative_path());
  }
  return [paths](std::string_view path) { return paths.contains(path); };
}

layers::Baseline baseline_of(const Guest& guest) {
  return {read_index(guest.image_index), guest.unchanged_before};
}

std::int64_t bytes_written(const Guest& guest) {
  const layers::Exclusion excludes = furniture();
  layers::Baseline baseline = baseline_of(guest);
  std::int64_t bytes = 0;
  const auto count = [&](const tree::Entry& found) {
    if (excludes(found.relative)) {
      return tree::Step::kSkip;
    }
    if (baseline.has_changed(found.relative, found.status)) {
      bytes += found.status.st_blocks * S_BLKSIZE;
    }
    return tree::Step::kEnter;
  };
  tree::walk("/", {.visit = count, .unreadable = [](const std::string&, const Error&) {}});
  return bytes;
}

}  // namespace cloche::guest
