// Takes what Firecracker has saved out of the folder that it can write to.
#pragma once

#include <cstdint>

#include "cloche/files.h"

namespace cloche::microvm::firecracker {

// The copies of the state and the memory are files that the VMM has never had, so it cannot change
// a snapshot afterwards. It blocks.
void copy_saved(const Path& jail_folder, const Path& to, std::uintmax_t memory_bytes);

}  // namespace cloche::microvm::firecracker
