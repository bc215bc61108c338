// One pass over the cache. It blocks, and is safe beside other nodes.
//
// An entry's time of last use is that of its folder, and a machine holds a shared lock on the
// folders that it needs: see cloche/cache.h.
#pragma once

#include <chrono>
#include <set>
#include <string>

#include "cloche/files.h"

namespace cloche::collector {

struct Budget {
  std::int64_t max_bytes = 0;
  std::chrono::duration<double> max_unused{};

  // For what a node has just looked up, and is about to hold.
  std::chrono::duration<double> grace{};

  std::set<std::string> named_images;  // Their folders' names.
};

struct Collected {
  std::int64_t entries = 0;
  std::int64_t bytes = 0;
  std::int64_t bytes_left = 0;
};

Collected collect(const Path& cache_dir, const Budget& budget);

}  // namespace cloche::collector
