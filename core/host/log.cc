#include "core/host/log.h"

#include <algorithm>
#include <array>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "cloche/text.h"

namespace cloche::core {
namespace {

struct Log {
  spdlog::logger logger{"cloche", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  LogStyle style = LogStyle::kServer;
  cloche_log_level threshold = CLOCHE_LOG_INFO;
};

Log& the_log() {
  static Log log;
  return log;
}

}  // namespace

void configure_log(LogStyle style, cloche_log_level threshold) {
  Log& log = the_log();
  log.style = style;
  log.threshold = threshold;
  log.logger.set_level(spdlog::level::debug);
  log.logger.set_pattern(style == LogStyle::kServer ? "%Y-%m-%dT%T.%e%z %l %v" : "cloche: %v");
}

void write_log(cloche_log_level level, const char* source, const char* text) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::info,
                               spdlog::level::warn, spdlog::level::err};

  Log& log = the_log();
  if (level < log.threshold) {
    return;
  }

  std::vector<std::string> lines;
  std::ranges::transform(split(text, "\r\n"), std::back_inserter(lines), printable);
  const std::string line =
      concat(log.style == LogStyle::kServer ? concat(source, ": ") : "", join(lines, "\n    "));
  log.logger.log(kLevels.at(std::min(level, CLOCHE_LOG_ERROR)), spdlog::string_view_t(line));
}

}  // namespace cloche::core
