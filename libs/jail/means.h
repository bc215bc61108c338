// Finds out what this host lets this user confine a program with.
#pragma once

#include "cloche/files.h"
#include "cloche/task.h"
#include "libs/jail/spec.schema.h"

namespace cloche::jail {

// Throws kUnsupported, with the fix, if no jail can be made. `keeper` is cloche-jail.
Task<Means> survey_host(Path keeper);

// What keeps these means from working, or from reaching files in `folders`, if anything does.
Task<std::optional<std::string>> try_out(Path keeper, Means means,
                                         std::vector<std::string> folders);

}  // namespace cloche::jail
