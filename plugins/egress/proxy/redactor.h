// Blanks secrets in a stream, wherever its pieces end. Lengths do not change.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cloche::egress {

class Redactor {
 public:
  explicit Redactor(std::vector<std::string> forms) : forms_(std::move(forms)) {}

  [[nodiscard]] bool is_needed() const { return !forms_.empty(); }

  // Holds back only an end that could be the start of a secret, unless this is the `last` piece.
  // The result is valid until the next call, and for as long as `piece` is.
  std::string_view pass(std::string_view piece, bool last);

 private:
  std::vector<std::string> forms_;
  std::string text_;
  std::size_t given_ = 0;
};

}  // namespace cloche::egress
