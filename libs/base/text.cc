#include "cloche/text.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <numeric>

#include "cloche/error.h"

namespace cloche {
namespace {

constexpr std::size_t kMaxQuoted = 200;

// Levenshtein distance, ignoring case.
std::size_t distance(std::string_view from, std::string_view to) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);

  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= to.size(); ++i) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(to[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  std::size_t begin = text.find_first_not_of(separators);
  while (begin != std::string_view::npos) {
    const std::size_t end = text.find_first_of(separators, begin);
    pieces.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) {
      text += separator;
    }
    text += piece;
  }
  return text;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char one) { return std::tolower(one); });
  return text;
}

std::string upper_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char one) { return std::toupper(one); });
  return text;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) {
    return std::nullopt;
  }
  return value;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  hex.reserve(bytes.size() * 2);
  for (const unsigned char byte : bytes) {
    hex += kDigits[byte / 16];
    hex += kDigits[byte % 16];
  }
  return hex;
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    const std::string_view pair = hex.substr(i, 2);
    std::uint8_t byte = 0;
    if (std::from_chars(pair.begin(), pair.end(), byte, 16).ptr != pair.begin() + 2) {
      throw Error(Code::kInvalidArgument, "expected pairs of hex digits");
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string printable(std::string_view text) {
  const auto byte = [text](std::size_t index) { return static_cast<unsigned char>(text[index]); };
  const auto starts_c1 = [&](std::size_t index) {
    return index + 1 < text.size() && byte(index) == 0xC2 && byte(index + 1) >= 0x80 &&
           byte(index + 1) < 0xA0;
  };

  std::string safe;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (std::iscntrl(byte(index)) != 0 || starts_c1(index) || (index > 0 && starts_c1(index - 1))) {
      safe += "\\x" + to_hex(text.substr(index, 1));
    } else {
      safe += text[index];
    }
  }
  return safe;
}

std::string quote(std::string_view text) {
  return concat('"', printable(text.substr(0, kMaxQuoted)), text.size() > kMaxQuoted ? "..." : "",
                '"');
}

std::string suggest(std::string_view word, std::span<const std::string> known) {
  if (known.empty()) {
    return "there are none to choose from";
  }

  word = word.substr(0, kMaxQuoted);
  const std::string& nearest =
      *std::ranges::min_element(known, {}, [&](const auto& name) { return distance(word, name); });
  if (distance(word, nearest) <= (std::max(word.size(), nearest.size()) + 1) / 3 + 1) {
    return concat("did you mean ", quote(nearest), "?");
  }
  return concat("the choices are ", join(known, ", "));
}

std::size_t unfinished_utf8(std::string_view text) {
  for (std::size_t size = 1; size <= std::min<std::size_t>(text.size(), 3); ++size) {
    // The leading ones of a character's first byte give its length, and the others have one.
    const std::size_t ones = std::countl_one(static_cast<unsigned char>(text[text.size() - size]));
    if (ones != 1) {
      return ones > size && ones <= 4 ? size : 0;
    }
  }
  return 0;
}

void append_to_tail(std::string& tail, std::string_view more, std::size_t limit) {
  tail += more;
  tail.erase(0, tail.size() - std::min(tail.size(), limit));
}

}  // namespace cloche
