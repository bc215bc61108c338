// The guest's end of the way out. It decides nothing: each connection is handed to the host, which
// knows the sandbox by the channel.
#pragma once

#include <string_view>

#include "guest/daemon/board.h"
#include "guest/daemon/guest.h"
#include "guest/daemon/host_stream.h"

namespace cloche::guest {

// At boot, while we still may. The resolver stays closed if its addresses would lead nowhere.
void open_outlet(Guest& guest);

// Waits for a connection, says where it was going, and relays it.
wire::Reply relay_outbound(HostStream& stream, const Guest& guest, const Names& names);

wire::Reply tell_name(const std::string& address, const Names& names);

// If it starts a command, has the usual tools use the proxy and the certificates. What the request
// sets itself stays.
void add_egress_variables(wire::Request& request);

}  // namespace cloche::guest
