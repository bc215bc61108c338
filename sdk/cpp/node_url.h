// The two forms of a node's URL.
#pragma once

#include <optional>
#include <string_view>

#include "cloche/sockets.h"

namespace cloche {

struct NodeUrl {
  std::optional<HostPort> tcp;  // http://HOST[:PORT]
  Path path;                    // unix:PATH
};

NodeUrl parse_node_url(std::string_view url);

}  // namespace cloche
