// The one file of a namespace snapshot: the writable layer, as the guest has packed it. The host
// never looks inside.
#pragma once

#include "cloche/api/backend.h"
#include "cloche/files.h"
#include "cloche/task.h"

namespace cloche::namespace_backend {

inline constexpr const char* kLayerFile = "layer";

Task<> save_layer(api::Machine machine, Path file);

}  // namespace cloche::namespace_backend
