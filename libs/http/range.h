// The Range header (RFC 9110, section 14), for one range of bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace cloche::http {

struct Span {
  std::int64_t first;
  std::int64_t last;
};

struct Range {
  std::optional<std::int64_t> first;  // Without it, `last` counts bytes from the end.
  std::optional<std::int64_t> last;

  // Nothing if a file of that size has none of it.
  [[nodiscard]] std::optional<Span> within(std::int64_t size) const;
};

// Nothing for any other form, which a server may ignore.
std::optional<Range> parse_range(std::string_view header);

}  // namespace cloche::http
