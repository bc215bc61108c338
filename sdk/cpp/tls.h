// TLS for the client. A thread does it, behind a plain socket, so that the rest of the client and
// the streams that it hands out need know nothing of it.
#pragma once

#include <string>

#include "cloche/fd.h"
#include "sdk/cpp/patience.h"

namespace cloche {

// Does the handshake, and returns the plain socket. Closing that closes the connection. The host's
// authorities are trusted, and those in `ca_file`. Throws kUnreachable.
Fd secure(Fd socket, const std::string& host, const std::string& ca_file, const Patience& patience);

}  // namespace cloche
