// Sharing the host's folders, and volumes, with a jail.
#pragma once

#include <vector>

#include "cloche/api/backend.h"
#include "cloche/api/plugin.h"
#include "cloche/task.h"
#include "libs/jail/spec.schema.h"

namespace cloche::namespace_backend {

// What a jail needs to see a volume at its target. One that is new becomes a disk where there are
// loop devices, and otherwise a plain folder.
Task<jail::Grant> open_volume(api::VolumeOrder volume, bool loop_devices);

// Grants each at /mounts/N, and adds its target to the daemon's arguments. Cloche's own folders
// look empty in the mounts, since they hold tokens and the sockets of other sandboxes.
void add_mounts(jail::Spec& spec, const std::vector<api::Mount>& mounts,
                std::vector<jail::Grant> volumes, const api::Setup& setup);

}  // namespace cloche::namespace_backend
