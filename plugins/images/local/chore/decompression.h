// Undoes gzip, zstd, xz or bzip2, or passes on what is none of them.
#pragma once

#include <string>

#include "libs/oci/bundle.h"
#include "plugins/images/local/chore/budget.h"

namespace cloche::images {

struct Decompressed {
  std::string digest_before;
  std::string digest_after;
  std::string damage;  // If there is any, the second digest means nothing.
};

// Reads all of `member` in any case, and writes to `sink`, which blocks.
Decompressed decompress(oci::Member& member, int sink, Budget& bytes);

}  // namespace cloche::images
