#include "core/sandboxes/tokens.h"

#include "cloche/environment.h"
#include "cloche/error.h"
#include "cloche/random.h"

namespace cloche::core {
namespace {

constexpr std::size_t kSecretBytes = 32;
constexpr std::size_t kMacDigits = 40;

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
