// Sharing the host's folders with a sandbox that runs on the host's kernel.
#pragma once

#include <vector>

#include "cloche/api/backend.h"
#include "cloche/api/plugin.h"
#include "cloche/files.h"
#include "cloche/task.h"

namespace cloche::jail {

inline constexpr const char* kVolumeTree = "tree";

// A volume that is a plain folder. It is made if it is missing.
Task<Path> volume_tree(api::VolumeOrder volume);

// Cloche's own folders hold tokens and the sockets of other sandboxes, so they must be covered.
// Returns those in `source`, relative to it. Throws kPermissionDenied if that would not do.
std::vector<Path> own_folders_in(const Path& source, bool writable, const api::Setup& setup);

}  // namespace cloche::jail
