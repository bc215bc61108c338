// What the backend asks of a running Firecracker, as calls of its API. A guest may have taken over
// its VMM, so what comes is bounded, and no name in the VMM's own folder is followed.
#pragma once

#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm::firecracker {

std::unique_ptr<VmmControl> make_control(Path jail_folder);

}  // namespace cloche::microvm::firecracker
