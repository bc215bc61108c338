// Sharing the host's folders with a jail.
#pragma once

#include <vector>

#include "cloche/api/common.h"
#include "cloche/api/plugin.h"
#include "libs/jail/spec.schema.h"

namespace cloche::namespace_backend {

// Grants each at /mounts/N, and adds its target to the daemon's arguments. Cloche's own folders
// look empty in them, since they hold tokens and the sockets of other sandboxes.
void add_mounts(jail::Spec& spec, const std::vector<api::Mount>& mounts, const api::Setup& setup);

}  // namespace cloche::namespace_backend
