// Keeps the collector from entries of the cache.
#pragma once

#include <fcntl.h>
#include <sys/file.h>

#include <string>
#include <vector>

#include "cloche/fd.h"

namespace cloche::jail {

// One that has gone already shows when it is needed.
inline Fds hold_cache_entries(const std::vector<std::string>& entries) {
  Fds locks;
  for (const std::string& entry : entries) {
    const Fd& lock = locks.emplace_back(::open(entry.c_str(), O_RDONLY | O_CLOEXEC));
    ::flock(lock.get(), LOCK_SH | LOCK_NB);
  }
  return locks;
}

}  // namespace cloche::jail
