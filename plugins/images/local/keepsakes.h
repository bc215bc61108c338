// The images that a node's snapshots need, in its data folder as v1/DIGEST/. The cache can then be
// pruned or removed. Each has the EROFS file, by a hard link if it can, and the config.
#pragma once

#include <set>
#include <string>

#include "cloche/files.h"
#include "cloche/task.h"

namespace cloche {

// What an image's folder in the cache holds.
inline constexpr const char* kTree = "rootfs";
inline constexpr const char* kErofs = "rootfs.erofs";
inline constexpr const char* kConfig = "config.json";

class Keepsakes {
 public:
  explicit Keepsakes(const Path& data_dir) : root_(data_dir / "v1") {}

  // Both take the image's folder in the cache. Restoring does nothing for one that was not kept.
  [[nodiscard]] Task<> keep(Path image) const;
  [[nodiscard]] Task<> restore(Path image) const;

  [[nodiscard]] Task<> keep_only(const std::set<std::string>& digests) const;

 private:
  Path root_;
};

}  // namespace cloche
