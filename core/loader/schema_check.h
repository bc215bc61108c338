// Checks a plugin's settings against the JSON Schema in its descriptor.
#pragma once

#include <string>
#include <string_view>

namespace cloche::core {

// Throws kInvalidArgument, naming the key under `place` that is wrong. An object that lists its
// properties takes no others, unless it has "additionalProperties".
void check_against_schema(std::string_view settings, std::string_view schema,
                          const std::string& place);

}  // namespace cloche::core
