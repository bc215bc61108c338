// Folders that belong to a live process. The claim is a lock, so the kernel ends it when its holder
// dies, however that happens, and the next process to come by can clear the folder away.
#pragma once

#include <functional>
#include <string_view>

#include "cloche/fd.h"
#include "cloche/files.h"

namespace cloche {

// Makes the folder. It is claimed while the result, or a copy of it, is open.
Fd claim_new_folder(const Path& path);

// Calls `remove` for each unclaimed folder in `parent` whose name starts with `prefix`.
void sweep_unclaimed(const Path& parent, std::string_view prefix,
                     const std::function<void(const Path&)>& remove);

}  // namespace cloche
