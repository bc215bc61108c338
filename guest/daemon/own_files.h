// Telling a sandbox's own files from the rest of its root.
#pragma once

#include "guest/daemon/guest.h"
#include "libs/layers/layers.h"

namespace cloche::guest {

// Mounts, and the links to identity files.
layers::Exclusion furniture();

// Both are for a container. The second walks the whole root.
layers::Baseline baseline_of(const Guest& guest);
std::int64_t bytes_written(const Guest& guest);

}  // namespace cloche::guest
