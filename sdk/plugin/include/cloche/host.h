// The core, as this shared object sees it.
#pragma once

#include <string>

#include "cloche/abi/plugin.h"
#include "cloche/text.h"

namespace cloche {

const cloche_host& host();

// The kit does this when an instance is created. Log lines will name `source`.
void attach_host(const cloche_host* host, const char* source);

void log_text(cloche_log_level level, const std::string& text);

// For a line about one request. `fields` is a JSON object.
void log_fields(cloche_log_level level, const char* text, const std::string& fields);

template <class... Parts>
void log(cloche_log_level level, const Parts&... parts) {
  log_text(level, concat(parts...));
}

}  // namespace cloche
