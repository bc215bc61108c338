#include "sdk/cli/flags.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "sdk/cli/output.h"

namespace cloche::cli {
namespace {

using Units = std::map<std::string_view, double>;

double parse_quantity(std::string_view text, const Units& units, std::string_view flag,
                      std::string_view example) {
  constexpr double kLargest = 1e12;

  text = trim(text);
  double number = -1;
  std::string unit(trim({std::from_chars(text.begin(), text.end(), number).ptr, text.end()}));
  std::ranges::transform(unit, unit.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });

  if (!std::isfinite(number) || number < 0 || number > kLargest || !units.contains(unit)) {
    throw Error(Code::kInvalidArgument, concat(flag, " takes ", example, ", not ", quote(text)));
  }
  return number * units.at(unit);
}

std::optional<std::string> given(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

template <class Parse>
auto given(const std::string& text, Parse parse, std::string_view flag) {
  return text.empty() ? std::nullopt : std::optional(parse(text, flag));
}

std::int64_t parse_count(std::string_view text, std::string_view flag) {
  if (const auto count = parse_integer(trim(text))) {
    return *count;
  }
  throw Error(Code::kInvalidArgument, concat(flag, " takes a whole number, not ", quote(text)));
}

api::Isolation parse_isolation(std::string_view text, std::string_view flag) {
  constexpr auto kNames = names_of(api::Isolation());
  const auto* found = std::ranges::find(kNames, text);
  if (found == kNames.end()) {
    throw Error(Code::kInvalidArgument,
                concat(flag, " cannot be ", quote(text), "; ",
                       suggest(text, std::vector<std::string>(kNames.begin(), kNames.end()))));
  }
  return static_cast<api::Isolation>(found - kNames.begin());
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

api::SandboxSpec spec_of(const Flags& flags) {
  return {
      .image = given(flags.image),
      .backend = given(flags.backend),
      .min_isolation = given(flags.min_isolation, parse_isolation, "--min-isolation"),
      .cpus = given(flags.cpus, parse_count, "--cpus"),
      .memory_mb = given(flags.memory, parse_megabytes, "--memory"),
      .disk_mb = given(flags.disk, parse_megabytes, "--disk"),
      .ttl_seconds = given(flags.ttl, parse_seconds, "--ttl"),
      .env = parse_pairs(flags.env, "--env"),
      .labels = parse_pairs(flags.labels, "--label"),
  };
}

api::Command command_of(const Flags& flags) {
  if (flags.command.empty()) {
    throw Error(Code::kInvalidArgument,
                "give the command after --, as in: cloche run -- echo hello");
  }
  return {
      .argv = flags.command,
      .cwd = given(flags.cwd),
      .env = parse_pairs(flags.env, "--env"),
      .user = given(flags.user),
      .timeout_seconds = given(flags.timeout, parse_seconds, "--timeout"),
  };
}

NodeCommand node_command(const Flags& flags, std::string mode) {
  return {.support_dir = this_program().parent_path().parent_path() / "lib/cloche",
          .mode = std::move(mode),
          .config_file = given(flags.config)};
}

void warn_of_unused_config(const Flags& flags) {
  if (!flags.config.empty()) {
    complain("--config is not used, because a running node has its own");
  }
}

}  // namespace cloche::cli
