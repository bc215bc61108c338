// The VMM driver for QEMU's microvm machine.
#pragma once

#include "cloche/api/plugin.h"
#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm {

std::unique_ptr<VmmDriver> make_qemu_driver(const api::Setup& setup);

}  // namespace cloche::microvm
