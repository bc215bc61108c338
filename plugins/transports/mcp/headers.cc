#include "plugins/transports/mcp/headers.h"

#include <algorithm>

#include "cloche/call.h"
#include "libs/crypto/crypto.h"

namespace cloche::mcp {
namespace {

using Members = std::map<std::string, RawJson>;

constexpr std::string_view kBase64Start = "=?base64?";
constexpr std::string_view kBase64End = "?=";

[[noreturn]] void refuse(const std::string& name, std::string_view complaint) {
  throw RpcError(RpcCode::kHeaderMismatch, concat("the header ", name, " ", complaint));
}

std::string decoded(const std::string& name, std::string_view value) {
  if (!std::ranges::all_of(value,
                           [](char one) { return one == '\t' || (one >= ' ' && one <= '~'); })) {
    refuse(name, "has characters that must be sent in base64");
  }
  if (!value.starts_with(kBase64Start) ||
      !value.substr(kBase64Start.size()).ends_with(kBase64End)) {
    return std::string(value);
  }

  value.remove_prefix(kBase64Start.size());
  value.remove_suffix(kBase64End.size());
  try {
    if (std::string bytes = from_base64(value); to_base64(bytes) == value) {
      return bytes;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is refused below.
  }
  refuse(name, "is not valid base64");
}

void require_match(const api::HttpRequest& http, const std::string& name,
                   const std::optional<std::string>& in_body) {
  const std::optional<std::string> given = header(http, name);
  if (in_body && !given) {
    refuse(name, "is missing");
  }
  if (given && decoded(name, *given) != in_body) {
    refuse(name, concat("is ", quote(*given), ", but the body has ",
                        in_body ? quote(*in_body) : "no such value"));
  }
}

Members members_of(const RawJson& value) {
  return value.text.starts_with('{') ? decode<Members>(value.text) : Members();
}

// As a client writes it in a header.
std::optional<std::string> spelling_of(const RawJson& value) {
  if (value.text == "null") {
    return std::nullopt;
  }
  if (value.text.starts_with('"')) {
    return decode<std::string>(value.text);
  }
  const bool is_number = value.text.find_first_of("-0123456789") == 0;
  return is_number && !parse_integer(value.text) ? encode(decode<double>(value.text)) : value.text;
}

// A tool's schema may ask for arguments to be repeated, with "x-mcp-header".
// NOLINTNEXTLINE(misc-no-recursion): JSON's depth is bounded.
void check_arguments(const api::HttpRequest& http, const RawJson& schema, const RawJson& value) {
  Members keywords = members_of(schema);
  if (const auto name = keywords.find("x-mcp-header"); name != keywords.end()) {
    require_match(http, "mcp-param-" + lower_case(decode<std::string>(name->second.text)),
                  spelling_of(value));
  }

  Members given = members_of(value);
  for (const auto& [key, property] : members_of(keywords["properties"])) {
    check_arguments(http, property, given.try_emplace(key, RawJson{.text = "null"}).first->second);
  }
}

}  // namespace

std::optional<std::string> header(const api::HttpRequest& http, const std::string& name) {
  const auto found = http.headers.find(name);
  return found == http.headers.end() ? std::nullopt : std::optional(found->second);
}

bool is_allowed_origin(const std::string& origin, const std::vector<std::string>& others) {
  std::string site = lower_case(origin);
  if (std::ranges::count(others, site, lower_case) > 0) {
    return true;
  }

  if (const std::size_t colon = site.rfind(':');
      colon != std::string::npos && parse_integer(site.substr(colon + 1))) {
    site.erase(colon);
  }
  return std::ranges::any_of(std::array{"localhost", "127.0.0.1", "[::1]"}, [&](const char* host) {
    return site == concat("http://", host) || site == concat("https://", host);
  });
}

Task<> check_headers(const api::HttpRequest& http, const Request& request,
                     const api::ToolClient& client) {
  const std::optional<std::string>& revision = request.params.meta.protocol_version;
  if (!revision) {
    const std::optional<std::string> named = header(http, kVersionHeader);
    if (named && std::ranges::count(kRevisions, *named) == 0 && request.method != "initialize") {
      throw RpcError::unsupported_version(*named);
    }
    co_return;
  }

  require_match(http, kVersionHeader, revision);
  if (*revision != kRevisions.front()) {
    co_return;
  }

  require_match(http, "mcp-method", request.method);
  if (request.method == "tools/call" && request.params.name) {
    require_match(http, "mcp-name", request.params.name);
    const api::ToolUse use{.client = client, .name = *request.params.name};
    const api::Tool tool = co_await call(api::toolbox::kFind, use);
    if (tool.input_schema.text.find("x-mcp-header") != std::string::npos) {
      check_arguments(http, tool.input_schema, request.params.arguments);
    }
  }
}

}  // namespace cloche::mcp
