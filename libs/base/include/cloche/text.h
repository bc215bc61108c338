// Building and taking apart strings.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace cloche {

// Strings, paths and whole numbers, one after the other.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

// The pieces between any of `separators`, without the empty ones. They point into `text`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::string join(std::span<const std::string> pieces, std::string_view separator);

std::string_view trim(std::string_view text);

// Of ASCII letters alone.
std::string lower_case(std::string text);
std::string upper_case(std::string text);

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
std::string_view without_byte_order_mark(std::string_view text);

// Nothing unless all of `text` is a decimal number.
std::optional<std::int64_t> parse_integer(std::string_view text);

std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view hex);

// With each byte of a control character, C1 included, written as \x1b is.
std::string printable(std::string_view text);

// Somebody else's text made fit for a message: in quotes, short, and without control characters.
std::string quote(std::string_view text);

// The end of a complaint about `word`: the nearest of `known`, or all of them if none is near.
std::string suggest(std::string_view word, std::span<const std::string> known);

// How many bytes at the end of `text` are only the start of a UTF-8 character.
std::size_t unfinished_utf8(std::string_view text);

// Keeps only the last `limit` bytes of what is appended.
void append_to_tail(std::string& tail, std::string_view more, std::size_t limit);

}  // namespace cloche
