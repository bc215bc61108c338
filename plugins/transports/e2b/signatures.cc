#include "plugins/transports/e2b/signatures.h"

#include "cloche/clock.h"
#include "libs/crypto/crypto.h"
#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/tokens.h"

namespace cloche::e2b {

std::optional<Signature> Signature::of(const Request& request) {
  const bool reads = request.is("GET", "files");
  const std::optional<std::string> given = request.parameter("signature");
  if (!given || !(reads || request.is("POST", "files"))) {
    return std::nullopt;
  }

  Signature signature;
  signature.given_ = *given;
  signature.before_ =
      concat(request.parameter("path").value_or(""), ":", std::string(reads ? "read" : "write"),
             ":", request.parameter("username").value_or(""), ":");

  if (const auto expiry = request.integer_parameter("signature_expiration")) {
    if (*expiry < now_ms() / 1000) {
      throw Error(Code::kUnauthenticated, "the signature has expired; make a new URL");
    }
    signature.after_ = concat(":", *expiry);
  }
  return signature;
}

bool Signature::was_made_with(std::string_view token) const {
  std::string digest = to_base64(from_hex(sha256(concat(before_, token, after_))));
  std::erase(digest, '=');
  return secrets_equal(given_, "v1_" + digest);
}

Task<std::string> Signers::find(Signature signature, std::optional<std::string> sandbox_id) {
  std::optional<std::string> token;
  if (sandbox_id) {
    token = co_await token_of(*sandbox_id);
  } else {
    token = find_known(signature);
  }

  if (!token) {
    co_await refreshing_.run(refresh());
    token = find_known(signature);
  }
  if (!token || !signature.was_made_with(*token)) {
    throw Error(Code::kUnauthenticated,
                "the signature is not valid for this URL, or its sandbox is gone");
  }
  co_return std::move(*token);
}

std::optional<std::string> Signers::find_known(const Signature& signature) const {
  for (const auto& [id, token] : tokens_) {
    if (signature.was_made_with(token)) {
      return token;
    }
  }
  return std::nullopt;
}

Task<> Signers::refresh() {
  const api::SelectCall everything{.caller = {.admin = true}};
  const std::vector<api::Sandbox> sandboxes = co_await list_all(everything);

  std::map<std::string, std::string> current;
  for (const api::Sandbox& sandbox : sandboxes) {
    if (const auto known = tokens_.find(sandbox.id); known != tokens_.end()) {
      current.insert(*known);
      continue;
    }

    std::optional<std::string> token = co_await unless<Code::kSandboxLost>(token_of(sandbox.id));
    if (token) {
      current.emplace(sandbox.id, std::move(*token));
    }
  }
  tokens_ = std::move(current);
}

}  // namespace cloche::e2b
