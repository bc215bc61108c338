#include "libs/http/range.h"

#include <algorithm>

#include "cloche/text.h"

namespace cloche::http {

std::optional<Span> Range::within(std::int64_t size) const {
  size = std::max<std::int64_t>(size, 0);
  const Span span = first
                        ? Span{.first = *first, .last = std::min(last.value_or(size), size - 1)}
                        : Span{.first = size - std::min(last.value_or(0), size), .last = size - 1};
  return span.first <= span.last ? std::optional(span) : std::nullopt;
}

std::optional<Range> parse_range(std::string_view header) {
  constexpr std::string_view kUnit = "bytes=";
  if (!header.starts_with(kUnit) || std::ranges::count(header, '-') != 1) {
    return std::nullopt;
  }

  header.remove_prefix(kUnit.size());
  const std::string_view from = header.substr(0, header.find('-'));
  const std::string_view to = header.substr(from.size() + 1);
  const Range range{.first = parse_integer(from), .last = parse_integer(to)};

  const bool sound = (range.first || from.empty()) && (range.last || to.empty()) &&
                     (range.first || range.last) &&
                     range.first.value_or(0) <= range.last.value_or(INT64_MAX);
  return sound ? std::optional(range) : std::nullopt;
}

}  // namespace cloche::http
