// TCP sockets by name. Resolving blocks. The sockets do not, and they send small writes at once.
#pragma once

#include "cloche/fd.h"
#include "cloche/sockets.h"

namespace cloche::http {

// For a socket that is made elsewhere.
void tune_tcp(int socket);

// Tries each address of the host in turn.
Fd listen_tcp(const HostPort& address);
Fd connect_tcp(const HostPort& address);

// The numeric address that a socket is bound to.
HostPort local_address(int socket);

bool is_loopback(std::string_view host);

// "HOST:PORT", with brackets if the host needs them.
std::string to_string(const HostPort& address);

}  // namespace cloche::http
