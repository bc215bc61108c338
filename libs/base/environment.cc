#include "cloche/environment.h"

#include <cstdlib>

#include "cloche/error.h"

namespace cloche {
namespace {

std::optional<Path> xdg_dir(const char* name, const char* under_home) {
  if (const auto folder = variable(name); folder && folder->starts_with('/')) {
    return Path(*folder) / "cloche";
  }
  if (const auto home = variable("HOME")) {
    return Path(*home) / under_home / "cloche";
  }
  return std::nullopt;
}

Path folder_from(const char* name, const std::optional<Path>& fallback) {
  if (const auto folder = variable(name)) {
    return std::filesystem::absolute(*folder);
  }
  if (!fallback) {
    throw Error(Code::kInvalidArgument, concat("HOME is not set; set it or ", name));
  }
  return *fallback;
}

}  // namespace

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') {
    return std::nullopt;
  }
  return std::string(trim(without_byte_order_mark(value)));
}

Path default_data_dir() {
  return folder_from("CLOCHE_DATA_DIR", xdg_dir("XDG_DATA_HOME", ".local/share"));
}

Path default_cache_dir() {
  return folder_from("CLOCHE_CACHE_DIR", xdg_dir("XDG_CACHE_HOME", ".cache"));
}

std::optional<Path> default_config_file() {
  if (const auto file = variable("CLOCHE_CONFIG")) {
    return *file;
  }

  std::error_code unreadable;
  const auto folder = xdg_dir("XDG_CONFIG_HOME", ".config");
  if (folder && std::filesystem::exists(*folder / "config.json", unreadable)) {
    return *folder / "config.json";
  }
  return std::nullopt;
}

}  // namespace cloche
