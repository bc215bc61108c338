// The checksum of a sparse file. It finds damage, and is no defence against forgery.
#pragma once

#include <string>
#include <string_view>

#include "cloche/files.h"

namespace cloche::snapshot {

inline constexpr std::size_t kBlockSize = 4096;

// XXH3-128, in hex, of each block that is not all zeros, after its offset as 8 bytes. So it costs
// only what the file holds, and is the same wherever a copy has its holes.
std::string checksum_of(const Path& path);

// Tells one packing of an image from another, as a digest in hex. The memory in a snapshot knows
// where in that very file each inode is.
std::string build_of(const Path& erofs);

// Of at most kBlockSize bytes.
bool is_zero(std::string_view block);

}  // namespace cloche::snapshot
