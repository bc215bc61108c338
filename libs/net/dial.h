// Resolving names and opening connections, without blocking the loop. Both can be stopped at once.
#pragma once

#include <string>
#include <vector>

#include "cloche/fd.h"
#include "cloche/task.h"
#include "libs/net/address.h"

namespace cloche::net {

// At least one, in the system's order of preference. An address stands for itself.
Task<std::vector<Address>> resolve(std::string host);

// Tries each in turn.
Task<Fd> dial(std::vector<Address> addresses, std::int64_t port);

}  // namespace cloche::net
