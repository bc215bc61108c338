// Reads the operator's config file: JSON with comments, as editors really save it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "cloche/files.h"
#include "core/config.schema.h"

namespace cloche::core {

// One entry under "plugins".
struct PluginConfig {
  std::optional<Path> library;  // Absolute.
  bool enabled = true;
  RawJson settings;  // The other keys.
};

struct NodeConfig {
  Config core;
  std::map<std::string, PluginConfig> plugins;
  Path folder;            // What relative paths start from.
  bool is_blank = false;  // There is a file, with nothing in it.
};

// Without a file, everything is at its default. Errors name the file and the place in it.
NodeConfig read_config(const std::optional<Path>& file);

// `settings` with the keys of `overrides` put over its own.
RawJson with_overrides(const RawJson& settings, const RawJson& overrides);

}  // namespace cloche::core
