// One connection from a sandbox. It comes by one of three doors: CONNECT, SOCKS5, or redirected
// from a made-up address. Or it carries requests with whole URLs, as to any proxy.
//
// Once its target is allowed, its first bytes say what becomes of it:
//
//   TLS    its server name must be the target. It is tunnelled, or if need be intercepted.
//   HTTP   each request is decided and forwarded.
//   other  it is tunnelled, unless its requests must be read.
#pragma once

#include "cloche/api/guest.h"
#include "plugins/egress/proxy/trip.h"

namespace cloche::egress {

class Connection {
 public:
  Connection(Sandbox& sandbox, Fd socket);

  // Each returns once both ends have closed, and throws if the connection is to be cut.
  Task<> serve(api::Outbound outbound);
  Task<> turn_away(api::Outbound outbound);

 private:
  // How a refusal is to be put.
  enum class Speech : std::uint8_t { kUnknown, kHttp, kSocks, kTls, kNone };

  Task<> converse(api::Outbound outbound);
  Task<> dispatch(const api::Outbound& outbound);
  Task<> serve_proxy_requests();
  Task<> serve_requests(const net::Endpoint& target);
  Task<> open(net::Endpoint target);
  Task<> carry(Trip& trip, const net::Endpoint& target);
  Task<> welcome();
  Task<> refuse(Error error);
  Task<> finish();
  [[nodiscard]] Task<> enforce_idle_limit() const;

  Sandbox* sandbox_;
  net::HttpStream client_;
  Speech speech_ = Speech::kUnknown;
  bool over_limit_ = false;
};

}  // namespace cloche::egress
