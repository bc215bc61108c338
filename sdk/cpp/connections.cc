#include "sdk/cpp/connections.h"

#include <algorithm>

namespace cloche {
namespace {

constexpr std::size_t kMostIdle = 16;
constexpr Patience::Seconds kFirstDelay = std::chrono::milliseconds(100);
constexpr Patience::Seconds kLongestDelay = std::chrono::seconds(30);

bool can_try_again(const Error& error, Progress progress, Repeat repeat) {
  if (progress == Progress::kStreaming) {
    return false;
  }
  if (const auto* refusal = dynamic_cast<const NodeError*>(&error)) {
    return refusal->failure().retryable;
  }
  return error.code() == Code::kUnreachable &&
         (progress == Progress::kUnsent || repeat == Repeat::kSafe);
}

}  // namespace

void Connections::use(const ClientOptions& options, Repeat repeat,
                      const std::function<void(ClientConnection&)>& attempt) {
  const Patience patience(options);
  Patience::Seconds delay = kFirstDelay;

  for (int retries = options.retries;; --retries) {
    std::unique_ptr<ClientConnection> connection = take();
    connection->prepare(patience);
    try {
      attempt(*connection);
      give_back(std::move(connection));
      return;
    } catch (const Error& error) {
      const bool again = retries > 0 && can_try_again(error, connection->progress(), repeat);
      delay = std::min(connection->retry_after().value_or(delay), kLongestDelay);
      give_back(std::move(connection));
      if (!again) {
        throw;
      }
    }
    patience.wait({}, delay);
    delay *= 2;
  }
}

std::unique_ptr<ClientConnection> Connections::take() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    return std::make_unique<ClientConnection>(address_);
  }
  std::unique_ptr<ClientConnection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

// Closing one that is in mid-call is what tells the node to stop.
void Connections::give_back(std::unique_ptr<ClientConnection> connection) {
  const std::scoped_lock lock(mutex_);
  if (connection->is_reusable() && idle_.size() < kMostIdle) {
    idle_.push_back(std::move(connection));
  }
}

}  // namespace cloche
