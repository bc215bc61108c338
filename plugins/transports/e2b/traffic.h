// Requests for what is inside a sandbox: E2B's daemon, its code interpreter, and any other port.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "libs/http/access_log.h"
#include "plugins/transports/e2b/request.h"

namespace cloche::e2b {

// Where E2B's own servers listen in a sandbox. Here the node answers for them.
inline constexpr std::int64_t kDaemonPort = 49983;
inline constexpr std::int64_t kInterpreterPort = 49999;

struct Destination {
  std::optional<std::string> sandbox_id;  // A signed URL may lack it.
  std::int64_t port = kDaemonPort;
};

// By the Host PORT-ID.DOMAIN, or else by E2b-Sandbox-Id and E2b-Sandbox-Port. Nothing for a request
// to the API for sandboxes.
std::optional<Destination> destination_of(const http::Head& head, std::string_view domain);

Task<> serve_traffic(http::Exchange& exchange, Site& site, Destination destination,
                     http::AccessLog& access);

}  // namespace cloche::e2b
