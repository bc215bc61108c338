#include "cloche/json_writer.h"

#include <array>
#include <charconv>

#include "cloche/text.h"

namespace cloche {
namespace {

struct Sequence {
  std::size_t size;
  bool valid;
};

// Measures the multi-byte sequence that starts `text`, by table 3-7 of the Unicode standard. An
// invalid one ends where it stops being a possible prefix, so no good character is lost with it.
Sequence measure(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0xC2 || lead > 0xF4) {
    return {.size = 1, .valid = false};
  }

  const std::size_t size = 2 + static_cast<int>(lead >= 0xE0) + static_cast<int>(lead >= 0xF0);
  unsigned char low = 0x80;
  unsigned char high = 0xBF;
  switch (lead) {
    case 0xE0:
      low = 0xA0;
      break;
    case 0xED:
      high = 0x9F;
      break;
    case 0xF0:
      low = 0x90;
      break;
    case 0xF4:
      high = 0x8F;
      break;
    default:
      break;
  }

  for (std::size_t i = 1; i < size; ++i) {
    const auto byte = static_cast<unsigned char>(i < text.size() ? text[i] : '\0');
    if (byte < low || byte > high) {
      return {.size = i, .valid = false};
    }
    low = 0x80;
    high = 0xBF;
  }
  return {.size = size, .valid = true};
}

bool is_ascii(char letter) {
  return static_cast<unsigned char>(letter) < 0x80;
}

bool is_plain(char letter) {
  return is_ascii(letter) && letter >= ' ' && letter != '"' && letter != '\\';
}

std::string escape(char letter) {
  switch (letter) {
    case '"':
      return "\\\"";
    case '\\':
      return "\\\\";
    case '\n':
      return "\\n";
    case '\r':
      return "\\r";
    case '\t':
      return "\\t";
    default:
      return "\\u00" + to_hex({&letter, 1});
  }
}

}  // namespace

void JsonWriter::separate() {
  if (!text_.empty() && text_.back() != '{' && text_.back() != '[' && text_.back() != ':') {
    text_ += ',';
  }
}

void JsonWriter::open(char bracket) {
  separate();
  text_ += bracket;
}

void JsonWriter::close(char bracket) {
  text_ += bracket;
}

void JsonWriter::key(std::string_view name) {
  string(name);
  text_ += ':';
}

void JsonWriter::plain_key(std::string_view name) {
  open('"');
  text_ += name;
  text_ += "\":";
}

void JsonWriter::string(std::string_view text) {
  open('"');
  while (!text.empty()) {
    std::size_t size = 0;
    while (size < text.size() && is_plain(text[size])) {
      ++size;
    }

    if (size > 0) {
      text_ += text.substr(0, size);
    } else if (is_ascii(text[0])) {
      text_ += escape(text[0]);
      size = 1;
    } else {
      const Sequence sequence = measure(text);
      text_ += sequence.valid ? text.substr(0, sequence.size) : "\uFFFD";
      size = sequence.size;
    }
    text.remove_prefix(size);
  }
  close('"');
}

void JsonWriter::integer(std::int64_t value) {
  literal(std::to_string(value));
}

void JsonWriter::number(double value) {
  std::array<char, 32> digits{};
  literal({digits.begin(), std::to_chars(digits.begin(), digits.end(), value).ptr});
}

void JsonWriter::literal(std::string_view json) {
  separate();
  text_ += json;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const Sequence sequence =
        is_ascii(text[0]) ? Sequence{.size = 1, .valid = true} : measure(text);
    if (!sequence.valid) {
      return false;
    }
    text.remove_prefix(sequence.size);
  }
  return true;
}

}  // namespace cloche
