// The forms of a node's URL.
#pragma once

#include <optional>
#include <string_view>

#include "cloche/sockets.h"

namespace cloche {

struct NodeUrl {
  std::optional<HostPort> tcp;  // http://HOST[:PORT], or https://
  Path path;                    // unix:PATH
  bool is_secure = false;
};

NodeUrl parse_node_url(std::string_view url);

}  // namespace cloche
