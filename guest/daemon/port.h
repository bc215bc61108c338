// Joins a stream from the host to a TCP port on the sandbox's loopback.
#pragma once

#include "guest/daemon/host_stream.h"

namespace cloche::guest {

wire::Reply relay_port(const wire::Connect& request, HostStream& stream);

// Until both directions have ended. The socket does not block.
wire::Reply relay_socket(Fd socket, HostStream& stream);

}  // namespace cloche::guest
