// A microVM has no hot-plug, so every one has drives to spare, and a golden snapshot has them too.
// A clone may start with files in their place.
#pragma once

#include <cstddef>

namespace cloche::microvm {

inline constexpr std::size_t kSpareDrives = 2;

}  // namespace cloche::microvm
