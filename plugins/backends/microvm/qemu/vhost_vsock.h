// The host kernel's end of a guest's vsock device.
#pragma once

#include <cstdint>

#include "cloche/fd.h"

namespace cloche::microvm {

// The context id is taken for as long as the device is open.
struct VhostVsock {
  Fd device;
  std::uint32_t context_id = 0;
};

VhostVsock open_vhost_vsock();

}  // namespace cloche::microvm
