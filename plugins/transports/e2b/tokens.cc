#include "plugins/transports/e2b/tokens.h"

#include "libs/crypto/crypto.h"
#include "plugins/transports/e2b/box.h"
#include "plugins/transports/e2b/errors.h"

namespace cloche::e2b {
namespace {

constexpr std::string_view kKeyPrefix = "e2b_";

std::optional<std::string> text_in_hex(std::string_view hex) {
  if (hex.size() % 2 != 0 || hex.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return std::nullopt;
  }

  std::string text = from_hex(hex);
  if (printable(text) != text) {
    return std::nullopt;
  }
  return text;
}

// Older SDKs take only keys of the form e2b_<hex>. These are the tokens that such a key may hide.
std::vector<std::string> tokens_hidden_in(std::string_view key) {
  std::vector<std::string> tokens;
  if (key.starts_with(kKeyPrefix)) {
    key.remove_prefix(kKeyPrefix.size());
    if (std::optional<std::string> text = text_in_hex(key)) {
      tokens.push_back(std::move(*text));
    }
    tokens.emplace_back(key);
  }
  return tokens;
}

}  // namespace

Task<api::Caller> caller_with_token(std::string token) {
  return call(api::sandboxes::kAuthenticate, {.token = std::move(token)});
}

Task<api::Caller> caller_with_key(const http::Head& head) {
  const std::optional<std::string> key = head.field("x-api-key");
  if (!key) {
    throw Error(Code::kUnauthenticated,
                "the request has no X-API-Key; set E2B_API_KEY to a token of this node");
  }

  const std::vector<std::string> hidden = tokens_hidden_in(*key);
  for (const std::string& token : hidden) {
    std::optional<api::Caller> caller =
        co_await unless<Code::kUnauthenticated>(caller_with_token(token));
    if (caller) {
      co_return std::move(*caller);
    }
  }
  co_return co_await caller_with_token(*key);
}

Task<std::string> token_of(std::string sandbox_id) {
  const api::SandboxCall sandbox{.caller = {.admin = true}, .id = std::move(sandbox_id)};
  try {
    api::Credentials credentials = co_await call(api::sandboxes::kGetToken, sandbox);
    co_return std::move(credentials.token);
  } catch (const Error& error) {
    if (means_gone(error)) {
      throw_gone("it was killed, or has timed out");
    }
    throw;
  }
}

std::string traffic_token_for(std::string_view token) {
  return sha256(concat("e2b-traffic:", token));
}

bool may_send_traffic(const http::Head& head, std::string_view token) {
  return secrets_equal(head.field(kTrafficTokenField).value_or(""), traffic_token_for(token)) ||
         secrets_equal(head.field(kAccessTokenField).value_or(""), token);
}

void refuse_traffic() {
  throw Error(Code::kPermissionDenied,
              "this needs the sandbox's traffic token, in the header E2B-Traffic-Access-Token");
}

}  // namespace cloche::e2b
