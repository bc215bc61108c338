// The id of a request, and its line in the node's log.
#pragma once

#include <optional>
#include <string>

#include "cloche/wait.h"
#include "libs/http/exchange.h"

namespace cloche::http {

inline constexpr std::size_t kMaxRequestIdBytes = 128;

// Make one as a request begins. It sees that the response has X-Request-Id, and that the server
// logs the request once it has ended, however that is.
class AccessLog {
 public:
  explicit AccessLog(Exchange& exchange);

  // The client's own X-Request-Id, if that is printable ASCII without spaces, and short enough.
  [[nodiscard]] const std::string& request_id() const { return record_->request_id; }

  void set_tenant(std::optional<std::string> tenant) { record_->tenant = std::move(tenant); }

 private:
  AccessRecord* record_;
};

// For the server. Does nothing for an exchange that had no AccessLog.
void log_access(const Exchange& exchange);

}  // namespace cloche::http
