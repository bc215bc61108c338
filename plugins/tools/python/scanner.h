// A cursor over text, for the small grammars of Python's packaging.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "cloche/error.h"

namespace cloche::python {

inline constexpr std::string_view kDigits = "0123456789";
inline constexpr std::string_view kAlphanumerics =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  // Each moves past what it finds.
  bool take(std::string_view word) {
    const bool found = rest_.starts_with(word);
    rest_.remove_prefix(found ? word.size() : 0);
    return found;
  }

  // The first of `words` that is there. Empty if none is.
  std::string_view take_one_of(std::initializer_list<std::string_view> words) {
    const auto* found = std::ranges::find_if(words, [this](auto word) { return take(word); });
    return found == words.end() ? "" : *found;
  }

  std::string_view take_while(std::string_view letters) {
    return advance(rest_.find_first_not_of(letters));
  }

  std::string_view take_until(std::string_view letters) {
    return advance(rest_.find_first_of(letters));
  }

  bool skip_space() { return !take_while(" \t").empty(); }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw Error(
        Code::kInvalidArgument,
        concat("expected ", expected, rest_.empty() ? " at its end" : " at " + quote(rest_)));
  }

 private:
  std::string_view advance(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

}  // namespace cloche::python
