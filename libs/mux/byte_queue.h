// Bytes that are read in at one end and taken at the other. It copies as little as it can, since
// under emulation a copy costs about as much as the transfer itself.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace cloche::mux {

class ByteQueue {
 public:
  // Valid until space() or append().
  [[nodiscard]] std::string_view bytes() const { return {buffer_.data() + begin_, size()}; }
  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }

  // Room for at least that much. Say with filled() how much of it was used.
  std::span<char> space(std::size_t least) {
    if (empty() || buffer_.size() - end_ < least) {
      if (begin_ > 0) {
        std::memmove(buffer_.data(), buffer_.data() + begin_, size());
        end_ -= std::exchange(begin_, 0);
      }
      buffer_.resize(std::max(buffer_.size(), end_ + least));
    }
    return std::span(buffer_).subspan(end_);
  }

  void filled(std::size_t count) { end_ += count; }
  void append(std::string_view more) { filled(more.copy(space(more.size()).data(), more.size())); }
  void drop(std::size_t count) { begin_ += count; }

 private:
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace cloche::mux
