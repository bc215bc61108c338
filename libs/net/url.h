// URLs of HTTP and HTTPS. It takes what real clients send, which is more than RFC 3986 allows.
#pragma once

#include "libs/net/host_name.h"

namespace cloche::net {

inline constexpr std::int64_t kHttpPort = 80;
inline constexpr std::int64_t kHttpsPort = 443;

struct Url {
  // Throws kInvalidArgument, without quoting a password.
  static Url parse(std::string_view text);

  [[nodiscard]] std::int64_t usual_port() const { return secure ? kHttpsPort : kHttpPort; }

  bool secure = false;
  std::string credentials;  // USER:PASSWORD, still percent-encoded.
  Endpoint endpoint;
  std::string target;  // The path and query.
};

}  // namespace cloche::net
