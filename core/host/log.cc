#include "core/host/log.h"

#include <algorithm>
#include <array>
#include <atomic>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "cloche/clock.h"
#include "cloche/json_writer.h"
#include "cloche/text.h"

namespace cloche::core {
namespace {

constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::info,
                             spdlog::level::warn, spdlog::level::err};

struct Log {
  spdlog::logger logger{"cloche", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  std::atomic<LogStyle> style = LogStyle::kServer;
  std::atomic<cloche_log_level> threshold = CLOCHE_LOG_INFO;
};

Log& the_log() {
  static Log log;
  return log;
}

std::string as_json(spdlog::level::level_enum level, const char* source, const char* text,
                    std::string_view fields) {
  JsonWriter out;
  const auto add = [&out](std::string_view name, std::string_view value) {
    out.plain_key(name);
    out.string(value);
  };
  const spdlog::string_view_t level_name = spdlog::level::to_string_view(level);
  out.open('{');
  add("time", rfc3339(now_ms()));
  add("level", {level_name.data(), level_name.size()});
  add("source", source);
  add("message", text);

  const bool has_members = fields.find('"') != std::string_view::npos;
  std::string line = concat(out.take(), has_members ? concat(",", trim(fields).substr(1)) : "}");
  std::ranges::replace(line, '\n', ' ');
  return line;
}

void write_line(cloche_log_level level, const char* source, const char* text,
                std::string_view fields) {
  Log& log = the_log();
  if (level < log.threshold) {
    return;
  }

  const spdlog::level::level_enum known = kLevels.at(std::min(level, CLOCHE_LOG_ERROR));
  std::string line;
  if (log.style == LogStyle::kJson) {
    line = as_json(known, source, text, fields);
  } else {
    std::vector<std::string> lines;
    std::ranges::transform(split(text, "\r\n"), std::back_inserter(lines), printable);
    line = concat(log.style == LogStyle::kServer ? concat(source, ": ") : "", join(lines, "\n    "),
                  fields.empty() ? "" : " ", printable(fields));
  }
  log.logger.log(known, spdlog::string_view_t(line));
}

}  // namespace

void configure_log(LogStyle style, cloche_log_level threshold) {
  constexpr std::array kPatterns{"%Y-%m-%dT%T.%e%z %l %v", "%v", "cloche: %v"};
  Log& log = the_log();
  log.style = style;
  log.threshold = threshold;
  log.logger.set_level(spdlog::level::debug);
  log.logger.set_pattern(kPatterns.at(static_cast<std::size_t>(style)));
}

void write_log(cloche_log_level level, const char* source, const char* text) {
  write_line(level, source, text, "");
}

void write_log_fields(cloche_log_level level, const char* source, const char* text,
                      const char* fields) {
  write_line(the_log().style == LogStyle::kJson ? level : CLOCHE_LOG_DEBUG, source, text, fields);
}

}  // namespace cloche::core
