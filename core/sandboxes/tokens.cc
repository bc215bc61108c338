#include "core/sandboxes/tokens.h"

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
    if (const auto kept = try_read_file(*folder / name); kept && !trim(*kept).empty()) {
      return std::string(trim(*kept));
    }
  }

  std::string secret = to_hex(random_bytes(kSecretBytes));
  if (folder) {
    replace_file(*folder / name, secret + "\n");
  }
  return secret;
}

}  // namespace

Tokens::Tokens(const std::optional<std::string>& admin_token, const std::optional<Path>& data_dir)
    : admin_token_(admin_token ? std::string(trim(*admin_token))
                               : kept_secret(data_dir, kTokenFile)),
      mac_(kept_secret(data_dir, "token-key")) {
  if (admin_token_.empty()) {
    throw Error(Code::kInvalidArgument, "CLOCHE_TOKEN is blank; unset it to have a token made");
  }
}

std::string Tokens::for_sandbox(std::string_view id) const {
  return concat(id, "_", mac_.of(id).substr(0, kMacDigits));
}

api::Caller Tokens::authenticate(std::string_view token) const {
  if (secrets_equal(token, admin_token_)) {
    return {.admin = true};
  }

  const std::string_view id = token.substr(0, token.rfind('_'));
  if (secrets_equal(token, for_sandbox(id))) {
    return {.sandbox_id = std::string(id)};
  }
  throw Error(Code::kUnauthenticated,
              "the token is not valid on this node; use its CLOCHE_TOKEN, or the file `token` in "
              "its data folder");
}

api::PortGrant Tokens::grant_port(const std::string& id, std::int64_t port,
                                  std::int64_t expires_ms) const {
  const std::int64_t expiry = (expires_ms + 999) / 1000;
  std::array<char, 16> digits{};
  const std::string_view hex(digits.begin(),
                             std::to_chars(digits.begin(), digits.end(), expiry, 16).ptr);

  // No id holds a colon, so no ticket's MAC is ever a token's.
  const std::string claim = concat(port, "-", id, "-", hex);
  return {.ticket = concat(claim, "-", mac_.of("port:" + claim).substr(0, kTicketMacDigits)),
          .sandbox_id = id,
          .port = port,
          .expires_unix_ms = expiry * 1000};
}

api::PortGrant Tokens::check_ticket(std::string_view ticket, std::int64_t now) const {
  std::vector<std::string_view> parts = split(ticket, "-");
  parts.resize(4);
  std::uint32_t expiry = 0;
  std::from_chars(parts[2].begin(), parts[2].end(), expiry, 16);

  api::PortGrant grant = grant_port(std::string(parts[1]), parse_integer(parts[0]).value_or(0),
                                    std::int64_t{expiry} * 1000);
  if (!secrets_equal(ticket, grant.ticket)) {
    throw Error(Code::kPermissionDenied, "this is not the address of a preview on this node");
  }
  if (now >= grant.expires_unix_ms) {
    throw Error(
        Code::kPermissionDenied,
        concat("this preview expired at ", rfc3339(grant.expires_unix_ms), "; make a new one"));
  }
  return grant;
}

void require_admin(const api::Caller& caller) {
  if (!caller.admin) {
    throw Error(Code::kPermissionDenied, "this needs the admin token, not a sandbox's");
  }
}

void require_access(const api::Caller& caller, std::string_view sandbox_id) {
  if (!caller.admin && caller.sandbox_id != sandbox_id) {
    throw Error(Code::kPermissionDenied, "a sandbox's token works only for that sandbox");
  }
}

}  // namespace cloche::core
