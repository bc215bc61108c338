#include "sdk/cli/values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace cloche::cli {
namespace {

using Units = std::map<std::string_view, double>;

double parse_quantity(std::string_view text, const Units& units, std::string_view flag,
                      std::string_view example) {
  constexpr double kLargest = 1e12;

  text = trim(text);
  double number = -1;
  const std::string unit = lower_case(
      std::string(trim({std::from_chars(text.begin(), text.end(), number).ptr, text.end()})));

  if (!std::isfinite(number) || number < 0 || number > kLargest || !units.contains(unit)) {
    throw Error(Code::kInvalidArgument, concat(flag, " takes ", example, ", not ", quote(text)));
  }
  return number * units.at(unit);
}

}  // namespace

std::int64_t parse_megabytes(std::string_view text, std::string_view flag) {
  const Units units{{"", 1},     {"m", 1},     {"mb", 1},    {"mi", 1},    {"mib", 1},
                    {"g", 1024}, {"gb", 1024}, {"gi", 1024}, {"gib", 1024}};
  return std::llround(parse_quantity(text, units, flag, "a size such as 512M or 2G"));
}

double parse_seconds(std::string_view text, std::string_view flag) {
  const Units units{{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  return parse_quantity(text, units, flag, "seconds, or a time such as 10m or 2h");
}

Labels parse_pairs(const std::vector<std::string>& pairs, std::string_view flag) {
  Labels parsed;
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos || !is_utf8(pair)) {
      throw Error(Code::kInvalidArgument,
                  concat(flag, " takes NAME=VALUE in UTF-8, not ", quote(pair)));
    }
    parsed[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  return parsed;
}

}  // namespace cloche::cli
