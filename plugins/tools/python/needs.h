// What a script needs: its metadata, merged with the call's dependencies, and checked against what
// the operator has consented to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugins/tools/python/config.schema.h"

namespace cloche::python {

struct Needs {
  // Throws kInvalidArgument, or kPermissionDenied with the way to consent.
  static Needs of(std::string_view script, const std::optional<RawJson>& dependencies,
                  const Config& config);

  std::optional<std::string> requires_python;
  std::vector<std::string> requirements;  // Sorted, so that their order changes no key.
  std::vector<std::string> uv_options;    // Where packages come from, and in what form.
  std::vector<std::string> warnings;
};

// The end of a refusal. `key` is a setting, and the flag has the same name.
std::string how_to_consent(std::string key);

}  // namespace cloche::python
