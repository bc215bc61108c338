// TCP sockets by name. Resolving blocks. The sockets do not, and they send small writes at once.
#pragma once

#include <functional>

#include "cloche/fd.h"
#include "cloche/sockets.h"

namespace cloche::http {

// For a socket that is made elsewhere.
void tune_tcp(int socket);

// Tries each address of the host in turn.
Fd listen_tcp(const HostPort& address);

// `await_writable` waits for a socket that is connecting, and returns false to give it up.
Fd connect_tcp(const HostPort& address, const std::function<bool(int)>& await_writable = nullptr);

// The numeric address that a socket is bound to.
HostPort local_address(int socket);

bool is_loopback(std::string_view host);

// "HOST:PORT", with brackets if the host needs them.
std::string to_string(const HostPort& address);

}  // namespace cloche::http
