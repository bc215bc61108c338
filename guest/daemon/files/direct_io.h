// Moves the bulk of a large file past the page cache. The host caches the sandbox's own disks, so a
// second copy would only cost time, push the workload's files out, and make a fork larger.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "guest/daemon/guest.h"

namespace cloche::guest {

inline constexpr std::size_t kDirectBlockSize = std::size_t{1} << 20;

// A file's first bytes, and so all of most files, go the usual way.
inline constexpr std::size_t kCachedBytes = 8 * kDirectBlockSize;

// Only in a VM. In a jail, the wait for each block costs more than the cache does.
class FileWriter {
 public:
  // `file` is empty. `shown` is for errors.
  FileWriter(const Guest& guest, int file, std::string shown)
      : file_(file),
        shown_(std::move(shown)),
        cached_room_(guest.own_kernel ? kCachedBytes : SIZE_MAX) {}

  void append(std::string_view bytes);
  void finish();

 private:
  struct alignas(4096) Block {
    std::array<char, kDirectBlockSize> bytes;
  };

  void gather(std::string_view bytes);
  void flush();

  int file_;
  std::string shown_;
  std::size_t cached_room_;
  std::unique_ptr<Block> block_;
  std::size_t gathered_ = 0;
};

// Reads the block at `offset`, which is the file's position, into an empty pipe. Returns 0 if that
// is better left to the cache.
std::size_t splice_direct(const Guest& guest, int file, std::uint64_t offset, int pipe);

}  // namespace cloche::guest
