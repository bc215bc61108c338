#include "cloche/host.h"

namespace cloche {
namespace {

// Each shared object links its own copy of the kit, and so has its own of these.
const cloche_host* attached_host = nullptr;
const char* log_source = "";

}  // namespace

const cloche_host& host() {
  return *attached_host;
}

void attach_host(const cloche_host* host, const char* source) {
  attached_host = host;
  log_source = source;
}

void log_text(cloche_log_level level, const std::string& text) {
  host().log(level, log_source, text.c_str());
}

void log_fields(cloche_log_level level, const char* text, const std::string& fields) {
  host().log_fields(level, log_source, text, fields.c_str());
}

}  // namespace cloche
