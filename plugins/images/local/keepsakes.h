// The images that a node's snapshots need, in its data folder as v1/DIGEST/. The cache can then be
// pruned or removed. Each has the EROFS file, by a hard link if it can, and the other files.
//
// A shared store has such a folder as imageBUILD, where BUILD is the digest of that one packing.
// Its imageDIGEST has only the file `build`, which names one.
#pragma once

#include <set>
#include <string>

#include "plugins/images/local/store.h"

namespace cloche::images {

// Digests are in hex.
class Keepsakes {
 public:
  Keepsakes(Path root, Store& store) : root_(std::move(root)), store_(&store) {}

  [[nodiscard]] Task<> keep(std::string digest) const;

  Task<> share(std::string digest);

  // Does nothing for one that was neither kept nor shared.
  [[nodiscard]] Task<> restore(std::string digest) const;

  [[nodiscard]] Task<> keep_only(const std::set<std::string>& digests) const;

 private:
  [[nodiscard]] Task<Held> fetch_in(Path scratch, std::string store, std::string digest) const;
  [[nodiscard]] Task<Held> restore_in(Path scratch, std::string digest) const;

  Path root_;
  Store* store_;
  std::set<std::string> shared_;
};

}  // namespace cloche::images
