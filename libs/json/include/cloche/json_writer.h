// Writes JSON text straight into a string. Most code wants encode() from cloche/json.h.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cloche {

class JsonWriter {
 public:
  JsonWriter() { text_.reserve(kUsualSize); }

  void open(char bracket);
  void close(char bracket);
  void key(std::string_view name);

  // For a name that needs no escaping.
  void plain_key(std::string_view name);

  // Invalid UTF-8 becomes U+FFFD.
  void string(std::string_view text);
  void integer(std::int64_t value);
  void number(double value);
  void literal(std::string_view json);

  std::string take() { return std::move(text_); }

 private:
  static constexpr std::size_t kUsualSize = 960;

  void separate();

  std::string text_;
};

bool is_utf8(std::string_view text);

}  // namespace cloche
