// Joining two sockets, for a connection that no longer speaks HTTP.
#pragma once

#include <string>

#include "cloche/task.h"

namespace cloche::http {

// Copies `early` and then all of `from` to `to`, and passes the end on. False if `to` has gone.
Task<bool> copy_stream(int from, int to, std::string early = "");

// The same, from a client. It never returns, and throws kCancelled once that has wholly gone.
Task<> copy_from_client(int client, int to, std::string early);

// For a client that has gone: gives what it sent last the time to get through `to`, and then throws
// kCancelled.
Task<> see_client_off(int to);

}  // namespace cloche::http
