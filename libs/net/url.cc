#include "libs/net/url.h"

#include <algorithm>

#include "cloche/error.h"

namespace cloche::net {

Url Url::parse(std::string_view text) {
  Url url{.secure = text.starts_with("https://")};
  if (!url.secure && !text.starts_with("http://")) {
    throw Error(Code::kInvalidArgument, "the URL must begin with http:// or https://");
  }
  text.remove_prefix(text.find('/') + 2);

  std::string_view authority = text.substr(0, text.find_first_of("/?"));
  text.remove_prefix(authority.size());
  url.target = concat(text.starts_with('/') ? "" : "/", text);

  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    url.credentials = authority.substr(0, at);
    authority.remove_prefix(at + 1);
  }
  try {
    url.endpoint = Endpoint::parse(authority, url.usual_port());
  } catch (const Error&) {
    throw Error(Code::kInvalidArgument, "the URL has no valid host and port");
  }
  return url;
}

}  // namespace cloche::net
