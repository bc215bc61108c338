// Sizes, times and pairs as people type them. `flag` is for the error.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cloche/client.h"

namespace cloche::cli {

// Reads NAME=VALUE pairs.
Labels parse_pairs(const std::vector<std::string>& pairs, std::string_view flag);

// "512", "512M" and "0.5GiB" are all 512.
std::int64_t parse_megabytes(std::string_view text, std::string_view flag);

// "90", "90s" and "1.5m" are all 90.
double parse_seconds(std::string_view text, std::string_view flag);

template <class Enum>
Enum parse_choice(std::string_view text, std::string_view flag) {
  constexpr auto kNames = names_of(Enum());
  const auto* found = std::ranges::find(kNames, text);
  if (found == kNames.end()) {
    throw Error(Code::kInvalidArgument,
                concat(flag, " cannot be ", quote(text), "; ",
                       suggest(text, std::vector<std::string>(kNames.begin(), kNames.end()))));
  }
  return static_cast<Enum>(found - kNames.begin());
}

template <class Parse>
auto if_given(const std::optional<std::string>& text, Parse parse, std::string_view flag) {
  return text ? std::optional(parse(*text, flag)) : std::nullopt;
}

}  // namespace cloche::cli
