// Reaching the servers in a sandbox.
#pragma once

#include <cstdint>
#include <functional>

#include "plugins/transports/e2b/box.h"

namespace cloche::e2b {

// Connects to a port, and gives `converse` the socket. False, without calling it, if nothing
// listens there.
Task<bool> converse_with(const Box& box, std::int64_t port, std::function<Task<>(int)> converse);

}  // namespace cloche::e2b
