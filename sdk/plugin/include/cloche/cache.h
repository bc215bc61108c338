// Entries of the cache folder, which several nodes share. An entry is a folder that appears whole,
// by a rename, and never changes afterwards. The collector may remove one that has not been used
// lately, unless somebody holds a shared flock on the folder.
#pragma once

#include <memory>

#include "cloche/fd.h"
#include "cloche/files.h"
#include "cloche/task.h"

namespace cloche {

// False if the entry is missing.
bool note_use(const Path& entry);

// The sole right, among all nodes, to make one entry.
//
//   if (auto draft = co_await CacheDraft::unless_present(entry)) {
//     ... fill draft->folder() ...
//     co_await draft->publish(entry);
//   }
class CacheDraft {
 public:
  // Waits for whoever is making `entry`. Null if it exists by then.
  static Task<std::unique_ptr<CacheDraft>> unless_present(Path entry);

  CacheDraft(Fd lock, Path folder) : lock_(std::move(lock)), folder_(std::move(folder)) {}
  CacheDraft(const CacheDraft&) = delete;
  CacheDraft& operator=(const CacheDraft&) = delete;
  ~CacheDraft();

  // Empty at first. Unless it is published, it is removed: at the latest by the next attempt.
  [[nodiscard]] const Path& folder() const { return folder_; }

  // Let a program that fills the folder inherit this, so the lock holds if the node dies first.
  [[nodiscard]] int lock() const { return lock_.get(); }

  // Makes the content durable and moves it to `entry`.
  [[nodiscard]] Task<> publish(Path entry) const;

 private:
  Fd lock_;
  Path folder_;
};

}  // namespace cloche
