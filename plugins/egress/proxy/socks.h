// The server's side of SOCKS5 (RFC 1928). It knows only CONNECT, and asks for no password.
#pragma once

#include "cloche/error.h"
#include "libs/net/host_name.h"
#include "libs/net/stream.h"

namespace cloche::egress {

inline constexpr char kSocksVersion = 5;

// Goes through the greeting, and reads the request. Throws kInvalidArgument or kUnsupported.
Task<net::Endpoint> read_socks_request(net::Stream& client);

// Without a failure, it says that the connection is made.
std::string socks_reply(const std::optional<Error>& failure);

}  // namespace cloche::egress
