// What `cloche mcp` does with the user's files when the node asks: --copy and --output-dir.
#pragma once

#include <optional>
#include <vector>

#include "cloche/client.h"
#include "sdk/cli/flags.h"

namespace cloche::cli {

struct Errands {
  // Never throws. Any thread may call it.
  [[nodiscard]] api::ErrandReport run(const api::Errand& errand) const;

  NodeAddress address;
  std::vector<CopyPair> copies;
  std::optional<Path> output_dir;
};

}  // namespace cloche::cli
