// Moves one regular file between the host and the guest, a chunk at a time.
#pragma once

#include "guest/daemon/host_stream.h"

namespace cloche::guest {

wire::Reply send_file(const wire::ReadFile& request, HostStream& stream);

// Replaces the file at one stroke once all of it has come, keeping its mode and owner. Writes
// through a symbolic link, and makes missing folders.
wire::Reply receive_file(const wire::WriteFile& request, HostStream& stream);

}  // namespace cloche::guest
