// The one file of a snapshot that a guest packs: its writable layer. The host never looks inside.
#pragma once

#include "cloche/api/backend.h"
#include "cloche/files.h"
#include "cloche/wait.h"

namespace cloche::jail {

inline constexpr const char* kLayerFile = "layer";

// Each takes the snapshot's folder.
Task<> save_layer(api::Machine machine, Path snapshot);
Task<> restore_layer(api::Channel channel, Path snapshot);
Duration time_to_unpack(const Path& snapshot);

}  // namespace cloche::jail
