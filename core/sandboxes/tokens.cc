#include "core/sandboxes/tokens.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "cloche/clock.h"
#include "cloche/environment.h"
#include "cloche/error.h"
#include "cloche/random.h"

namespace cloche::core {
namespace {

constexpr std::size_t kSecretBytes = 32;
constexpr std::size_t kMacDigits = 40;
constexpr std::size_t kTicketMacDigits = 26;

std::string kept_secret(const std::optional<Path>& folder, const char* name) {
  if (folder) {
    const std::string text = try_read_file(*folder / name).value_or("");
    if (const std::string_view kept = trim(without_byte_order_mark(text)); !kept.empty()) {
      return std::string(kept);
    }
  }

  std::string secret = to_hex(random_bytes(kSecretBytes));
  if (folder) {
    replace_file(*folder / name, secret + "\n");
  }
  return secret;
}

std::string token_for(const Hmac& mac, std::string_view id) {
  return concat(id, "_", mac.of(id).substr(0, kMacDigits));
}

api::PortGrant grant_for(const Hmac& mac, const std::string& id, std::int64_t port,
                         std::int64_t expires_ms) {
  const std::int64_t expiry = (expires_ms + 999) / 1000;
  std::array<char, 16> digits{};
  const std::string_view hex(digits.begin(),
                             std::to_chars(digits.begin(), digits.end(), expiry, 16).ptr);

  // No id holds a colon, so no ticket's MAC is ever a token's.
  const std::string claim = concat(port, "-", id, "-", hex);
  return {.ticket = concat(claim, "-", mac.of("port:" + claim).substr(0, kTicketMacDigits)),
          .sandbox_id = id,
          .port = port,
          .expires_unix_ms = expiry * 1000};
}

}  // namespace

Tokens::Tokens(const std::optional<std::string>& admin_token, const std::optional<Path>& data_dir) {
  if (admin_token && trim(*admin_token).empty()) {
    throw Error(Code::kInvalidArgument, "CLOCHE_TOKEN is blank; unset it to have a token made");
  }
  admin_digest_ =
      sha256(admin_token ? std::string(trim(*admin_token)) : kept_secret(data_dir, kTokenFile));
  macs_.emplace_front(kept_secret(data_dir, "token-key"));
}

std::string Tokens::for_sandbox(std::string_view id) const {
  return token_for(macs_.front(), id);
}

api::Caller Tokens::authenticate(std::string_view token) const {
  if (secrets_equal(sha256(token), admin_digest_)) {
    return {.admin = true};
  }

  const std::string_view id = token.substr(0, token.rfind('_'));
  for (const Hmac& mac : macs_) {
    if (secrets_equal(token, token_for(mac, id))) {
      return {.sandbox_id = std::string(id)};
    }
  }
  throw Error(Code::kUnauthenticated,
              "the token is not valid on this node; use a tenant's, its CLOCHE_TOKEN, or the file "
              "`token` in its data folder");
}

api::PortGrant Tokens::grant_port(const std::string& id, std::int64_t port,
                                  std::int64_t expires_ms) const {
  return grant_for(macs_.front(), id, port, expires_ms);
}

api::PortGrant Tokens::check_ticket(std::string_view ticket, std::int64_t now) const {
  std::vector<std::string_view> parts = split(ticket, "-");
  parts.resize(4);
  std::uint32_t expiry = 0;
  std::from_chars(parts[2].begin(), parts[2].end(), expiry, 16);

  api::PortGrant grant;
  const auto has_signed = [&](const Hmac& mac) {
    grant = grant_for(mac, std::string(parts[1]), parse_integer(parts[0]).value_or(0),
                      std::int64_t{expiry} * 1000);
    return secrets_equal(ticket, grant.ticket);
  };
  if (std::ranges::none_of(macs_, has_signed)) {
    throw Error(Code::kPermissionDenied, "this is not the address of a preview on this node");
  }
  if (now >= grant.expires_unix_ms) {
    throw Error(
        Code::kPermissionDenied,
        concat("this preview expired at ", rfc3339(grant.expires_unix_ms), "; make a new one"));
  }
  return grant;
}

bool may_see(const api::Caller& caller, const std::optional<std::string>& tenant) {
  return !caller.tenant || caller.tenant == tenant;
}

void require_access(const api::Caller& caller, std::string_view sandbox_id) {
  if (!is_owner(caller) && caller.sandbox_id != sandbox_id) {
    throw Error(Code::kPermissionDenied, "a sandbox's token works only for that sandbox");
  }
}

}  // namespace cloche::core
