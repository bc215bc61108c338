// Starting each kind of job. See supervisor.h.
#pragma once

#include "guest/daemon/resident.h"

namespace cloche::guest {

// A process or a terminal.
wire::Reply start_process(const wire::StartJob& request, const Errand& errand);

wire::Reply start_session(const wire::StartJob& request, const Errand& errand);

}  // namespace cloche::guest
