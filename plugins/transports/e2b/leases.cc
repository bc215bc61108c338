#include "plugins/transports/e2b/leases.h"

#include <algorithm>

#include "cloche/api/sandboxes.h"
#include "cloche/call.h"

namespace cloche::e2b {
namespace {

constexpr std::int64_t kDefaultTimeoutSeconds = 300;

}  // namespace

double timeout_or_default(std::optional<std::int64_t> timeout) {
  return static_cast<double>(std::max<std::int64_t>(timeout.value_or(kDefaultTimeoutSeconds), 1));
}

Task<double> lease_for(std::optional<std::int64_t> timeout, bool pauses) {
  const double asked = timeout_or_default(timeout);
  if (timeout && !pauses) {
    co_return asked;
  }

  const api::Lease longest = co_await call(api::sandboxes::kLongestLease, kNothing);
  const bool default_is_too_long = longest.ttl_seconds != 0 && asked > longest.ttl_seconds;
  co_return pauses || default_is_too_long ? longest.ttl_seconds : asked;
}

}  // namespace cloche::e2b
