// The guest kernel's command line. It is apart so that the benchmark can boot with the same.
#pragma once

#include <string>

#include "plugins/backends/microvm/vm.schema.h"

namespace cloche::microvm {

// In the cache.
inline constexpr const char* kKernelFolder = "kernels/v2/debian-cloud";

// Under emulation it blocks for 50 ms.
std::string kernel_command_line(Accelerator accelerator);

}  // namespace cloche::microvm
