// A node's idle connections, which the copies of a Client share, and the rule for trying again.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "sdk/cpp/connection.h"

namespace cloche {

// Whether a request may be sent again when the node may have got it already.
enum class Repeat : std::uint8_t { kUnsafe, kSafe };

class Connections {
 public:
  explicit Connections(NodeAddress address) : address_(std::move(address)) {}

  [[nodiscard]] const NodeAddress& address() const { return address_; }

  // Has `attempt` make one request, on a connection that no one else uses meanwhile.
  void use(const ClientOptions& options, Repeat repeat,
           const std::function<void(ClientConnection&)>& attempt);

 private:
  std::unique_ptr<ClientConnection> take();
  void give_back(std::unique_ptr<ClientConnection> connection);

  NodeAddress address_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<ClientConnection>> idle_;
};

}  // namespace cloche
