// The first steps of an init on a kernel of our own.
#pragma once

#include "cloche/fd.h"

namespace cloche::guest {

// Mounts /dev, loads the initrd's drivers, and returns the serial port, which does not block.
Fd bring_up_devices();

}  // namespace cloche::guest
