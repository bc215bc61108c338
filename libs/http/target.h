// The path and query of a request, decoded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/http/message.h"

namespace cloche::http {

struct Target {
  std::vector<std::string> segments;
  Fields query;
};

// Throws kInvalidArgument.
Target parse_target(std::string_view text);

// For a segment, or a name or value in a query.
std::string percent_encode(std::string_view text);

// Text that is not properly encoded stays as it is.
std::string percent_decode(std::string_view text);

}  // namespace cloche::http
