// PID 1. It reaps orphans, keeps a worker waiting for the next stream, and in a VM runs the serial
// multiplexer. It serves no request itself, so nothing that a request does can stall it, and as
// PID 1 it takes no signal from the workload.
#pragma once

#include "guest/daemon/guest.h"

namespace cloche::guest {

[[noreturn]] void run_init(Guest& guest);

}  // namespace cloche::guest
