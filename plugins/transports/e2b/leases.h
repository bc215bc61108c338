// E2B's timeout, as a lease.
#pragma once

#include <cstdint>
#include <optional>

#include "cloche/task.h"

namespace cloche::e2b {

// In seconds, and never 0, which to Cloche is for ever.
double timeout_or_default(std::optional<std::int64_t> timeout);

// A sandbox that pauses on its timeout does so by its idle policy, and gets the longest lease.
Task<double> lease_for(std::optional<std::int64_t> timeout, bool pauses);

}  // namespace cloche::e2b
