// Of two equal keys in JSON, the second would silently win.
#pragma once

#include <string_view>

namespace cloche::recipe {

// Takes only what strict_json() has accepted. Throws kInvalidArgument.
void refuse_repeated_keys(std::string_view json);

}  // namespace cloche::recipe
