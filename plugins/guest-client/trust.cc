#include "plugins/guest-client/trust.h"

#include <algorithm>

#include "cloche/call.h"
#include "libs/frames/certificates.h"

namespace cloche::guest_client {

// A guest starts with the tag 0, so it asks for nothing if there is nothing.
Trust::Trust(const api::Trust& given)
    : own_(given.own), roots_tag_(given.roots.empty() ? 0 : tag_of(given.roots)) {
  for (const std::string_view root : split_certificates(given.roots)) {
    roots_.emplace_back(tag_of(root), root);
  }
}

std::string Trust::roots_besides(std::vector<std::uint64_t> known) const {
  std::ranges::sort(known);
  std::string pem = "\n";
  for (const auto& [tag, root] : roots_) {
    if (!std::ranges::binary_search(known, tag)) {
      pem.append(root).append("\n");
    }
  }
  return pem;
}

Task<const Trust*> trust_of_node() {
  static std::optional<Trust> trust;
  if (!trust) {
    const std::vector<std::string> proxies = co_await providers_of(api::egress::kInterface);
    api::Trust found;
    if (!proxies.empty()) {
      found = co_await call(api::egress::kTrust, kNothing);
    }
    trust = Trust(found);
  }
  co_return &*trust;
}

}  // namespace cloche::guest_client
