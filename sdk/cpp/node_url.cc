#include "sdk/cpp/node_url.h"

#include "cloche/error.h"

namespace cloche {

NodeUrl parse_node_url(std::string_view url) {
  constexpr std::string_view kUnix = "unix:";
  const bool is_secure = url.starts_with("https://");
  const std::string_view scheme = is_secure ? "https://" : "http://";

  if (url.starts_with(kUnix)) {
    return {.path = url.substr(kUnix.size())};
  }

  const auto parts = url.starts_with(scheme) ? split(url.substr(scheme.size()), "/")
                                             : std::vector<std::string_view>();
  if (parts.size() != 1) {
    throw Error(Code::kInvalidArgument,
                concat("the node's URL ", quote(url),
                       " must be http://HOST:PORT, https://HOST:PORT or unix:PATH"));
  }

  const bool has_port = parts[0].find(':') != std::string_view::npos && !parts[0].ends_with(']');
  const char* usual_port = is_secure ? ":443" : ":80";
  return {.tcp = parse_host_port(concat(parts[0], has_port ? "" : usual_port)),
          .is_secure = is_secure};
}

}  // namespace cloche
