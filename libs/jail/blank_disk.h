// Empty writable layers.
#pragma once

#include <cstdint>

#include "cloche/files.h"
#include "cloche/task.h"

namespace cloche::jail {

// A sparse file in the cache with an empty ext4 of that size. Copy it with copy_sparse.
Task<Path> blank_disk(Path cache_dir, std::int64_t megabytes);

}  // namespace cloche::jail
