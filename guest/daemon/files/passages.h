// A text file, in the pieces that a pattern is matched against: its lines, or all of it at once.
// A byte order mark is left out of the text and CRLF reads as LF, so that a pattern works whatever
// saved the file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cloche::guest {

inline constexpr std::size_t kMaxPassageBytes = std::size_t{16} << 20;

enum class Reading : std::uint8_t {
  kLines,
  kWhole,
  kWholeExact,  // CRLF stays as it is.
};

struct Passage {
  // Together, these three are the file's own bytes.
  std::string_view before;
  std::string_view original;
  std::string_view after;

  std::string_view text;  // `original`, as it reads.
  bool uses_crlf = false;
};

class Passages {
 public:
  Passages(int file, Reading reading) : file_(file), reading_(reading) {}

  // Valid until the next. Ends early if the file proves binary, and throws if one is too long.
  std::optional<Passage> next();

  [[nodiscard]] bool is_binary() const { return binary_; }

 private:
  Passage take_apart(std::string_view bytes);
  void read_more();

  int file_;
  Reading reading_;
  std::string buffer_;
  std::string without_crlf_;
  std::size_t begin_ = 0;
  off_t offset_ = 0;
  bool first_ = true;
  bool uses_crlf_ = false;
  bool ended_ = false;
  bool binary_ = false;
};

}  // namespace cloche::guest
