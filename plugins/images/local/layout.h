// What an image's folder in the cache holds.
#pragma once

namespace cloche::images {

inline constexpr const char* kTree = "rootfs";
inline constexpr const char* kErofs = "rootfs.erofs";
inline constexpr const char* kConfig = "config.json";

// A layer of the files that fsck.erofs would not extract as they are. `base` has none.
inline constexpr const char* kRemainder = "remainder";

// In a scratch folder: a bundle, and the image's folder that is made of it.
inline constexpr const char* kSource = "source";
inline constexpr const char* kDraft = "image";

}  // namespace cloche::images
