// Writes and checks the manifests of snapshots, for any backend. It blocks, and any thread may
// use it.
//
// A snapshot is a flat folder of files that never change, so snapshots and machines share them by
// hard links, and the file system counts the references.
#pragma once

#include <mutex>
#include <string>
#include <tuple>

#include "cloche/files.h"
#include "libs/base/recent.h"
#include "libs/snapshot/manifest.schema.h"

namespace cloche::snapshot {

inline constexpr const char* kManifestFile = "manifest.json";
inline constexpr std::int64_t kVersion = 1;

class Seals {
 public:
  explicit Seals(std::string kind) : kind_(std::move(kind)) {}

  // Completes `manifest` from the files in the folder, and writes it there. A durable snapshot gets
  // checksums, and is synced. Returns the bytes that it takes.
  std::int64_t seal(const Path& folder, Manifest manifest, bool durable);

  // Throws as refuse() does if it is damaged, too new, or of another kind.
  Manifest verify(const Path& folder);

 private:
  static constexpr std::size_t kMaxKnownFiles = 100'000;

  // Device, inode, size and time of the last write.
  using Identity = std::tuple<dev_t, ino_t, off_t, time_t, long>;

  // A file is read only once, unless it has been written to.
  std::string checksum(const Path& path);

  std::string kind_;
  std::mutex mutex_;
  Recent<Identity, std::string> checksums_{kMaxKnownFiles};
};

// Throws kConflict.
[[noreturn]] void refuse(const Path& folder, std::string_view reason);

}  // namespace cloche::snapshot
