// Which node a client talks to, and how long it keeps trying.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

namespace cloche {

struct NodeAddress {
  std::string url;  // http://HOST:PORT, https://HOST:PORT or unix:PATH
  std::string token;
  std::string ca_file;  // Authorities to trust besides the host's, in PEM.

  // CLOCHE_URL, CLOCHE_TOKEN and CLOCHE_CA_FILE, and for what is missing, the node in the default
  // data folder.
  static NodeAddress discover();
};

struct ClientOptions {
  // A call is tried again only where that cannot do its work twice.
  int retries = 2;

  // Each of these hangs up, which ends the work in the sandbox.
  std::optional<std::chrono::duration<double>> timeout;  // For a whole call, with its retries.
  std::stop_token stop;
  int cancel_fd = -1;  // Cancels while it is readable, as a signalfd can be.

  // Told when a listing lacks what some nodes of a cluster have. Without it, that is a NodeError
  // with the code "incomplete".
  std::function<void(const std::string&)> on_incomplete;
};

}  // namespace cloche
