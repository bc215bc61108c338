// A script's inline metadata, as in PEP 723. The script itself is never changed, so tracebacks have
// its own line numbers.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/tools/python/requirement.h"

namespace cloche::python {

struct Metadata {
  // Throws kInvalidArgument, with the script's line.
  static Metadata read(std::string_view script);

  std::vector<Requirement> requirements;  // With the URLs of tool.uv.sources.
  std::optional<std::string> requires_python;

  // From tool.uv.
  std::optional<std::string> default_index;
  std::vector<std::string> indexes;
  std::vector<std::string> find_links;
  std::optional<std::string> exclude_newer;

  std::vector<std::string> warnings;  // About what was ignored.
};

}  // namespace cloche::python
