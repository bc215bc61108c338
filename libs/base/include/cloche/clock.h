// The time of day.
#pragma once

#include <cstdint>
#include <string>

namespace cloche {

std::int64_t now_ms();

// In UTC, such as 2026-01-31T12:00:00.000Z. A time outside the years 0 to 9999 is clamped.
std::string rfc3339(std::int64_t unix_ms);

}  // namespace cloche
