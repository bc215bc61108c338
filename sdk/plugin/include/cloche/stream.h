// Reading and writing non-blocking descriptors from a task. A busy stream gives way to others.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cloche/fd.h"
#include "cloche/task.h"
#include "cloche/wait.h"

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

// Reads a stream of lines. A last one need not have a break.
class LineReader {
 public:
  static constexpr std::size_t kMaxLineBytes = std::size_t{32} << 20;

  explicit LineReader(int source) : source_(source) {}

  // One line, without its break. Nothing at the end. For one that is too long it throws kTooLarge,
  // and can then go on with the next.
  Task<std::optional<std::string>> next();

  // The same for as many lines as have come, with their breaks. Empty at the end.
  Task<std::string> next_lines();

 private:
  Task<> fill();

  int source_;
  StreamBuffer buffer_;
  std::string whole_;
  std::size_t taken_ = 0;  // Of `whole_`.
  std::string partial_;
  bool too_long_ = false;
};

// Writes lines from several tasks, each whole, and in the order in which they were given.
class LineWriter {
 public:
  explicit LineWriter(int sink) : sink_(sink) {}

  // Adds the break. False if the reader has gone. If it is stopped, the next call finishes the
  // line.
  Task<bool> write(std::string line);

  // Waits until no line waits for the reader.
  Task<> until_idle();

 private:
  Task<bool> flush();

  int sink_;
  std::string unsent_;
  std::size_t sent_ = 0;  // Of `unsent_`.
  bool waiting_ = false;
  Signal done_waiting_;
};

// A socket pair. `theirs` is to go with a call, and the other end is returned.
Fd open_channel(Fds& theirs);

// Reads to the end of the stream, and returns its last `limit` bytes.
Task<std::string> read_tail(int fd, std::size_t limit);

}  // namespace cloche
