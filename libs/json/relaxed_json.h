// JSON as people write it.
#pragma once

#include <string>
#include <string_view>

namespace cloche {

// Drops comments, trailing commas and a byte order mark. Throws kInvalidArgument, naming the line.
std::string strict_json(std::string_view text);

}  // namespace cloche
