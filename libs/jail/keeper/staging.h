// Brings root's files within reach of a jail's unprivileged ids.
//
// Each grant is mounted under /tmp in a new mount namespace, with its owners shifted into the
// jail's range. So one image serves every jail, and nothing on disk records a range.
#pragma once

#include <vector>

#include "libs/jail/keeper/user_namespace.h"
#include "libs/jail/spec.schema.h"

namespace cloche::jail {

// Needs root. Moves the calling process into the new namespace, and rewrites each source.
void stage(std::vector<Grant>& grants, const UserNamespace& users);

}  // namespace cloche::jail
