#include "libs/snapshot/checksum.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <memory>

#include "cloche/error.h"
#include "libs/crypto/crypto.h"

namespace cloche::snapshot {

std::string checksum_of(const Path& path) {
  const Fd file = open_file(path, O_RDONLY);
  const std::unique_ptr<XXH3_state_t, decltype(&::XXH3_freeState)> state(::XXH3_createState(),
                                                                         ::XXH3_freeState);
  ::XXH3_128bits_reset(state.get());

  std::string buffer(kBulkChunkSize, '\0');
  std::size_t next = 0;
  for_each_extent(file.get(), ::lseek(file.get(), 0, SEEK_END), [&](off_t begin, off_t end) {
    next = std::max(next, begin / kBlockSize * kBlockSize);
    while (std::cmp_less(next, end)) {
      const std::size_t wanted =
          std::min(buffer.size(), (end - next + kBlockSize - 1) / kBlockSize * kBlockSize);
      const std::size_t size = check(
          ::pread(file.get(), buffer.data(), wanted, static_cast<off_t>(next)), "read ", path);

      for (std::size_t start = 0; start < size; start += kBlockSize) {
        const std::string_view block(&buffer[start], std::min(kBlockSize, size - start));
        if (!is_zero(block)) {
          const std::uint64_t offset = next + start;
          ::XXH3_128bits_update(state.get(), &offset, sizeof offset);
          ::XXH3_128bits_update(state.get(), block.data(), block.size());
        }
      }
      next += wanted;
    }
  });

  XXH128_canonical_t digest{};
  ::XXH128_canonicalFromHash(&digest, ::XXH3_128bits_digest(state.get()));
  return to_hex({reinterpret_cast<const char*>(&digest), sizeof digest});
}

bool is_zero(std::string_view block) {
  static constexpr std::array<char, kBlockSize> kZeros{};
  return block == std::string_view(kZeros.data(), block.size());
}

std::string build_of(const Path& erofs) {
  constexpr off_t kSuperblockAt = 1024;
  std::string superblock(128, '\0');
  check(::pread(open_file(erofs, O_RDONLY).get(), superblock.data(), superblock.size(),
                kSuperblockAt),
        "read ", erofs);
  return sha256(superblock);
}

}  // namespace cloche::snapshot
