// Who a bearer token belongs to.
//
// A sandbox's token is its id and a MAC of that id. So no token is stored, a restarted node still
// knows them all, and a retried create can give the same one again.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "cloche/caller.h"
#include "cloche/files.h"
#include "libs/crypto/crypto.h"

namespace cloche::core {

class Tokens {
 public:
  // Secrets that are not given are read from `data_dir`, or made and kept there. Without a folder
  // they last as long as this object.
  Tokens(const std::optional<std::string>& admin_token, const std::optional<Path>& data_dir);

  // From now on tokens and tickets are made with a cluster's key. Earlier ones still hold here.
  void share_key(std::string_view key) { macs_.emplace_front(key); }

  [[nodiscard]] const std::string& admin_digest() const { return admin_digest_; }

  [[nodiscard]] std::string for_sandbox(std::string_view id) const;

  // Throws kUnauthenticated.
  [[nodiscard]] api::Caller authenticate(std::string_view token) const;

  // A ticket is PORT-ID-EXPIRY-MAC, with the expiry in seconds and in hex, which fits a DNS label.
  [[nodiscard]] api::PortGrant grant_port(const std::string& id, std::int64_t port,
                                          std::int64_t expires_ms) const;

  // Throws kPermissionDenied.
  [[nodiscard]] api::PortGrant check_ticket(std::string_view ticket, std::int64_t now) const;

 private:
  std::string admin_digest_;
  std::list<Hmac> macs_;
};

// Whether what a tenant has, or else the operator, exists for the caller. A sandbox's token is for
// require_access() to judge.
bool may_see(const api::Caller& caller, const std::optional<std::string>& tenant);

// Refuses another sandbox's token. The answer is the same whether or not the sandbox exists.
void require_access(const api::Caller& caller, std::string_view sandbox_id);

}  // namespace cloche::core
