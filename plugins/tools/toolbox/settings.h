// What holds for one client: the toolbox's config, with the flags of its `cloche mcp` laid over it.
#pragma once

#include <string>
#include <vector>

#include "cloche/api/toolbox.h"
#include "plugins/tools/toolbox/config.schema.h"

namespace cloche::toolbox {

struct Settings {
  explicit Settings(const Config& config, const api::ToolSessionSettings& flags = {});

  // Tells a model what its sandboxes can reach.
  [[nodiscard]] std::string describe() const;

  api::ToolContext context;  // Without its caller.
  std::vector<std::string> toolsets;
  std::vector<api::Mount> mounts;
  std::vector<std::string> copies;
  bool saves_files;
};

}  // namespace cloche::toolbox
