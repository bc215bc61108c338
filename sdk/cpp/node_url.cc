#include "sdk/cpp/node_url.h"

#include "cloche/error.h"

namespace cloche {

NodeUrl parse_node_url(std::string_view url) {
  constexpr std::string_view kUnix = "unix:";
  constexpr std::string_view kHttp = "http://";

  if (url.starts_with(kUnix)) {
    return {.path = url.substr(kUnix.size())};
  }

  const auto parts = url.starts_with(kHttp) ? split(url.substr(kHttp.size()), "/")
                                            : std::vector<std::string_view>();
  if (parts.size() != 1) {
    throw Error(Code::kInvalidArgument,
                concat("the node's URL ", quote(url), " must be http://HOST:PORT or unix:PATH"));
  }

  const bool has_port = parts[0].find(':') != std::string_view::npos && !parts[0].ends_with(']');
  return {.tcp = parse_host_port(concat(parts[0], has_port ? "" : ":80"))};
}

}  // namespace cloche
