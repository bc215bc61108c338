// Passes one request to an app, on a connection of its own, and the answer back. WebSockets go
// through too. The app's answer is a hostile party's word.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "libs/http/exchange.h"

namespace cloche::http {

struct App {
  int socket = -1;                    // Connected already.
  std::int64_t port = 0;              // A redirect to this port on its loopback is made relative.
  std::string scheme;                 // As the client sees it.
  std::vector<std::string> withheld;  // Fields that are not for the app, in lower case.
};

Task<> reverse_proxy(Exchange& exchange, App app);

}  // namespace cloche::http
