// Who a bearer token belongs to.
//
// A sandbox's token is its id and a MAC of that id. So no token is stored, a restarted node still
// knows them all, and a retried create can give the same one again.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cloche/api/sandboxes.h"
#include "cloche/files.h"
#include "libs/crypto/crypto.h"

namespace cloche::core {

class Tokens {
 public:
  // Secrets that are not given are read from `data_dir`, or made and kept there. Without a folder
  // they last as long as this object.
  Tokens(const std::optional<std::string>& admin_token, const std::optional<Path>& data_dir);

  [[nodiscard]] std::string for_sandbox(std::string_view id) const;

  // Throws kUnauthenticated.
  [[nodiscard]] api::Caller authenticate(std::string_view token) const;

  // A ticket is PORT-ID-EXPIRY-MAC, with the expiry in seconds and in hex, which fits a DNS label.
  [[nodiscard]] api::PortGrant grant_port(const std::string& id, std::int64_t port,
                                          std::int64_t expires_ms) const;

  // Throws kPermissionDenied.
  [[nodiscard]] api::PortGrant check_ticket(std::string_view ticket, std::int64_t now) const;

 private:
  std::string admin_token_;
  Hmac mac_;
};

void require_admin(const api::Caller& caller);

// The answer is the same whether or not the sandbox exists.
void require_access(const api::Caller& caller, std::string_view sandbox_id);

}  // namespace cloche::core
