// Which node a client talks to, and how long it keeps trying.
#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

namespace cloche {

struct NodeAddress {
  std::string url;  // http://HOST:PORT or unix:PATH
  std::string token;

  // CLOCHE_URL and CLOCHE_TOKEN, and for what is missing, the node in the default data folder.
  static NodeAddress discover();
};

struct ClientOptions {
  // A call is tried again only where that cannot do its work twice.
  int retries = 2;

  // Each of these hangs up, which ends the work in the sandbox.
  std::optional<std::chrono::duration<double>> timeout;  // For a whole call, with its retries.
  std::stop_token stop;
  int cancel_fd = -1;  // Cancels while it is readable, as a signalfd can be.
};

}  // namespace cloche
