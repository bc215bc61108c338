// Passing bytes both ways, and noticing a client that has stopped waiting.
#pragma once

#include "libs/net/stream.h"
#include "plugins/egress/proxy/audit.schema.h"
#include "plugins/egress/proxy/websocket_redactor.h"

namespace cloche::egress {

// Until both directions have ended. `redactor` may be null.
Task<> tunnel(net::Stream& client, net::Stream& origin, AuditLine& counts,
              WebSocketRedactor* redactor);

// A guard, for while nothing else reads from the client.
Task<> watch_client(net::Stream& client);

// Throws kCancelled if the client has gone.
Task<> send_to_client(net::Stream& client, std::string_view bytes, std::string_view second = {},
                      std::string_view third = {});

}  // namespace cloche::egress
