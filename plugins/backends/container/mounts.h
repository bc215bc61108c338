// An engine mounts before the guest starts, so a mount could change what the guest is, or be
// changed by it.
#pragma once

#include <vector>

#include "cloche/files.h"
#include "libs/engine/engine.schema.h"

namespace cloche::container {

// Throws kUnsupported for a target that is not safe in an image with this tree.
void secure_mounts(std::vector<engine::Mount>& mounts, const Path& tree);

}  // namespace cloche::container
