// The latest output of a job: stdout and stderr in the order read, with one run of offsets.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "libs/frames/frames.h"

namespace cloche::guest {

inline constexpr std::size_t kLogBytes = std::size_t{1} << 20;

class Log {
 public:
  [[nodiscard]] std::uint64_t begin() const {
    return chunks_.empty() ? end_ : chunks_.front().offset;
  }
  [[nodiscard]] std::uint64_t end() const { return end_; }

  void append(FrameKind stream, std::string_view bytes);

  // What one stream has from `offset` on, which must be within the log. Valid until it changes.
  [[nodiscard]] Frame read(std::uint64_t offset) const;

  // Drops the oldest output that it has no room for, but nothing from `needed` on. Returns whether
  // it is back within its size.
  bool trim(std::uint64_t needed);

 private:
  struct Chunk {
    std::uint64_t offset;
    FrameKind stream;
    std::string bytes;

    [[nodiscard]] std::size_t cost() const { return sizeof(Chunk) + bytes.size(); }
  };

  std::deque<Chunk> chunks_;
  std::uint64_t end_ = 0;
  std::size_t cost_ = 0;
};

}  // namespace cloche::guest
