// The one spelling of a host, so that no rule can be got round by another.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cloche::net {

inline constexpr std::int64_t kLastPort = 65535;

// Lower case and punycode, without brackets or a final dot. An address in any form that a resolver
// would take, such as 2130706433 or ::ffff:7f00:1, gets its usual one. Throws kInvalidArgument.
std::string normal_host(std::string_view text);

struct Endpoint {
  // Reads HOST or HOST:PORT, and normalises it. Throws kInvalidArgument.
  static Endpoint parse(std::string_view text, std::int64_t usual_port);

  // HOST:PORT, or HOST alone for the usual port.
  [[nodiscard]] std::string text(std::int64_t usual_port = 0) const;

  bool operator==(const Endpoint&) const = default;

  std::string host;
  std::int64_t port = 0;
};

// Takes a final ":PORT" off `text`, and returns it or 0. Throws kInvalidArgument.
std::int64_t take_port(std::string_view& text);

}  // namespace cloche::net
