// Empty file systems, as sparse ext4 files.
#pragma once

#include <cstdint>

#include "cloche/api/backend.h"
#include "cloche/files.h"
#include "cloche/task.h"

namespace cloche::jail {

inline constexpr const char* kExt4File = "disk.ext4";

// A writable layer, in the cache. Copy it, or lay something over it.
Task<Path> blank_disk(Path cache_dir, std::int64_t megabytes);

// The disk in a volume's folder. It is made if the folder is missing.
Task<Path> volume_disk(api::VolumeOrder volume);

}  // namespace cloche::jail
