// The heads of HTTP/1.1 messages, and how heads and chunks are written. parser.h reads them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cloche::http {

inline constexpr int kSwitchingProtocols = 101;
inline constexpr int kNoContent = 204;

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Head {
  std::string method;  // Of a request.
  std::string target;
  int status = 0;  // Of a response.

  Fields fields;  // Names are in lower case.
  bool is_http_1_0 = false;
  bool keep_alive = true;
  std::optional<std::uint64_t> content_length;

  [[nodiscard]] std::optional<std::string> field(std::string_view name) const;

  // The comma-separated items of a field. They point into `fields`.
  [[nodiscard]] std::vector<std::string_view> list(std::string_view name) const;

  // Without regard to case.
  [[nodiscard]] bool lists(std::string_view name, std::string_view item) const;
  [[nodiscard]] bool asks_to_upgrade_to(std::string_view protocol) const;

  // Those that a proxy passes on.
  [[nodiscard]] Fields end_to_end_fields() const;
};

void drop_field(Fields& fields, std::string_view name);

// With names like Content-Type, since some programs know no other spelling.
Fields capitalized(Fields fields);

// With these fields alone.
std::string format_head(std::string_view first_line, const Fields& fields);

// Without a length, the body is to be sent in chunks.
std::string format_head(std::string_view first_line, const Fields& fields,
                        std::optional<std::size_t> length);
std::string status_line(int status);

std::string chunk_header(std::size_t size);

// An empty chunk ends the body.
std::string format_chunk(std::string_view bytes);

}  // namespace cloche::http
