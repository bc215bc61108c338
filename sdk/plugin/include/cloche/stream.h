// Reading and writing non-blocking descriptors from a task. A busy stream gives way to others.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cloche/fd.h"
#include "cloche/task.h"

namespace cloche {

// Zero at the end of the stream, which a reset by the peer counts as.
Task<std::size_t> read_some(int fd, std::span<char> buffer);

// False if the stream ends first.
Task<bool> read_exactly(int fd, std::span<char> buffer);

// Writes the parts one after the other, without joining them first. False if the reader has gone.
Task<bool> write_all(int fd, std::string_view bytes, std::string_view second = {},
                     std::string_view third = {});

// The buffer of a loop that copies a stream. It starts small, and grows while reads fill it.
class StreamBuffer {
 public:
  // Valid until the next read. Empty at the end of the stream.
  Task<std::string_view> read(int fd);

  // The same in two steps, for a read of another kind.
  std::span<char> space();
  std::string_view filled(std::size_t size);

 private:
  std::string bytes_;
  bool was_full_ = true;
};

// A socket pair. `theirs` is to go with a call, and the other end is returned.
Fd open_channel(Fds& theirs);

// Reads to the end of the stream, and returns its last `limit` bytes.
Task<std::string> read_tail(int fd, std::size_t limit);

}  // namespace cloche
