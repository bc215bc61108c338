// Turns what a peer sends into what it gets back, and keeps the requests that it may cancel.
#pragma once

#include <map>
#include <stop_token>
#include <string>

#include "plugins/transports/mcp/rpc.h"

namespace cloche::mcp {

struct Outcome {
  std::optional<std::string> response;  // A notification has none, nor has a cancelled request.
  std::optional<RpcCode> error;
  bool was_request = false;
};

class Dispatcher {
 public:
  // Takes one message, or a batch of them, which the revision 2025-03-26 has.
  Task<Outcome> handle(std::string text, Peer& peer);

 private:
  using Key = std::pair<std::string, std::string>;  // A scope and an id.

  Task<Outcome> handle_batch(std::vector<RawJson> messages, Peer& peer);
  Task<Outcome> handle_one(std::string text, Peer& peer);
  Task<std::optional<std::string>> answer_unless_cancelled(const Request& request, Peer& peer);
  void take_notification(const Request& request, const Peer& peer);

  std::map<Key, std::stop_source> under_way_;
};

}  // namespace cloche::mcp
