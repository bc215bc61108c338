// The node's log, on stderr.
#pragma once

#include <cstdint>

#include "cloche/abi/plugin.h"

namespace cloche::core {

enum class LogStyle : std::uint8_t {
  kServer,    // With time, level and source.
  kJson,      // The same as an object, and a line for each request.
  kTerminal,  // Bare lines for a person who is waiting on a command.
};

void configure_log(LogStyle style, cloche_log_level threshold);

// From any thread. Control characters are escaped, so nobody's text can forge a line.
void write_log(cloche_log_level level, const char* source, const char* text);
void write_log_fields(cloche_log_level level, const char* source, const char* text,
                      const char* fields);

}  // namespace cloche::core
