// What the environment says, and where Cloche keeps things when it says nothing.
#pragma once

#include <optional>
#include <string>

#include "cloche/files.h"

namespace cloche {

// Nothing if the variable is unset or empty.
std::optional<std::string> variable(const char* name);

// A node's records: CLOCHE_DATA_DIR, or cloche under XDG_DATA_HOME.
Path default_data_dir();

// Images, kernels and golden snapshots: CLOCHE_CACHE_DIR, or cloche under XDG_CACHE_HOME.
Path default_cache_dir();

// CLOCHE_CONFIG, or cloche/config.json under XDG_CONFIG_HOME if there is such a file.
std::optional<Path> default_config_file();

// Files in a node's data folder that local clients read.
inline constexpr const char* kTokenFile = "token";
inline constexpr const char* kAnnouncementFile = "node.json";

}  // namespace cloche
