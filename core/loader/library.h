// Opens a plugin's shared object and checks its descriptor.
#pragma once

#include <string>
#include <vector>

#include "cloche/abi/plugin.h"
#include "cloche/files.h"

namespace cloche::core {

// `path` is absolute. The library stays loaded for good. Throws with the cause if it is no plugin.
const cloche_plugin& load_library(const Path& path);

// A descriptor's list of interfaces.
std::vector<std::string> names_in(const char* const* list);

}  // namespace cloche::core
