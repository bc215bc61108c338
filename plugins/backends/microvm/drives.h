// A microVM has no hot-plug, so every one has drives to spare, and a snapshot has them too. A clone
// may start with files in their place. They follow the image and the writable layer.
#pragma once

#include <cstddef>

namespace cloche::microvm {

inline constexpr std::size_t kFirstSpareDrive = 2;
inline constexpr std::size_t kSpareDrives = 2;  // Read-only, for EROFS files.

inline constexpr std::size_t kFirstVolumeDrive = kFirstSpareDrive + kSpareDrives;
inline constexpr std::size_t kVolumeDrives = 4;

}  // namespace cloche::microvm
