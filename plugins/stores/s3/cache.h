// The folders that were last put or got, as hard links in ROOT/KEY. It blocks, and any thread may
// use it. A failure only leaves an entry out.
#pragma once

#include <mutex>
#include <string>

#include "cloche/files.h"

namespace cloche::s3 {

class Cache {
 public:
  Cache(Path root, std::int64_t max_bytes) : root_(std::move(root)), max_bytes_(max_bytes) {}

  // False if it has no such entry, and then the folder is as it was.
  bool fill(const std::string& key, const Path& folder);

  // Those that were used longest ago make room.
  void add(const std::string& key, const Path& folder);

  void remove(const std::string& key);

 private:
  void trim();

  Path root_;
  std::int64_t max_bytes_;
  std::mutex mutex_;
};

}  // namespace cloche::s3
