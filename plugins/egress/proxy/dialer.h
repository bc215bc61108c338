// Opens connections to origins. A name is resolved once, the guard sees each address, and only one
// that it has passed is dialled, directly or by the upstream proxy.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "libs/net/dial.h"
#include "libs/net/http_stream.h"
#include "libs/net/url.h"
#include "plugins/egress/proxy/address_guard.h"
#include "plugins/egress/proxy/config.schema.h"

namespace cloche::egress {

using Upstream = std::unique_ptr<net::HttpStream>;

// All that it knows of the outside, so that a test can stand in for that.
struct Network {
  std::function<Task<std::vector<net::Address>>(std::string)> resolve = net::resolve;
  std::function<Task<Fd>(std::vector<net::Address>, std::int64_t)> dial = net::dial;
  std::function<std::vector<net::Address>()> own = own_addresses;
};

class Dialer {
 public:
  explicit Dialer(const Config& config, Network network = {});

  // Throws kPermissionDenied if the guard refuses.
  [[nodiscard]] Task<Upstream> connect(net::Endpoint target) const;

 private:
  [[nodiscard]] Task<std::vector<net::Address>> checked_addresses(net::Endpoint target) const;
  [[nodiscard]] bool goes_direct(const net::Endpoint& target) const;
  [[nodiscard]] Task<Upstream> open(std::vector<net::Address> addresses, std::int64_t port) const;
  [[nodiscard]] Task<Upstream> ask_proxy(net::Url proxy, net::Endpoint target) const;

  const Config* config_;
  Network network_;
  AddressGuard guard_;
  std::map<std::string, std::vector<net::Address>> hosts_;
  std::optional<net::Url> proxy_;
  std::string no_proxy_;
};

}  // namespace cloche::egress
