// What the backend asks of a running QEMU, as QMP commands.
#pragma once

#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm {

std::unique_ptr<VmmControl> make_qemu_control(Path qmp_socket);

}  // namespace cloche::microvm
