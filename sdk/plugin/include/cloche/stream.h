// Reading and writing non-blocking descriptors from a task. A busy stream gives way to others.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cloche/task.h"

namespace cloche {

// A good size for the buffer of a loop that copies a stream.
inline constexpr std::size_t kChunkSize = std::size_t{64} << 10;

// Zero at the end of the stream, which a reset by the peer counts as.
Task<std::size_t> read_some(int fd, std::span<char> buffer);

// False if the stream ends first.
Task<bool> read_exactly(int fd, std::span<char> buffer);

// False if the reader has gone.
Task<bool> write_all(int fd, std::string_view bytes);

// Reads to the end of the stream, and returns its last `limit` bytes.
Task<std::string> read_tail(int fd, std::size_t limit);

}  // namespace cloche
