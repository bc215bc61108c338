// Output of any length in bounded memory: its head and its tail.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cloche {

class ClippedText {
 public:
  // The result has at most `limit` bytes, which must be a few hundred or more.
  explicit ClippedText(std::size_t limit) : limit_(limit) {}

  void append(std::string_view bytes);

  [[nodiscard]] bool is_clipped() const { return total_ > limit_; }

  // With a line in the middle that says how much is missing. No character is cut in two.
  [[nodiscard]] std::string text() const;

 private:
  std::size_t limit_;
  std::uint64_t total_ = 0;
  std::string head_;
  std::string tail_;
};

}  // namespace cloche
