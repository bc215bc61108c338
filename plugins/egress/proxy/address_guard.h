// Keeps sandboxes from addresses that are not the public internet's, whatever a rule allows.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "libs/net/address.h"
#include "libs/net/host_name.h"

namespace cloche::egress {

class AddressGuard {
 public:
  // Throws kInvalidArgument.
  explicit AddressGuard(const std::vector<std::string>& allow_private);

  // What kind of address it is, such as "a private address", if `target` may not be reached there.
  [[nodiscard]] std::optional<std::string_view> objection(const net::Endpoint& target,
                                                          const net::Address& address,
                                                          std::span<const net::Address> own) const;

 private:
  struct Exception {
    std::optional<net::Range> range;
    std::string name;
    std::int64_t port = 0;  // 0 is any.
  };

  std::vector<Exception> exceptions_;
};

// Of this host's interfaces, as they are now.
std::vector<net::Address> own_addresses();

}  // namespace cloche::egress
