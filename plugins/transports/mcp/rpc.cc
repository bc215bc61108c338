#include "plugins/transports/mcp/rpc.h"

#include <algorithm>
#include <span>

#include "cloche/error.h"

namespace cloche::mcp {
namespace {

using Members = std::map<std::string, RawJson>;

constexpr std::size_t kEscapeSize = 6;

Members members_of(std::string_view text) {
  try {
    if (trim(without_byte_order_mark(text)).starts_with('{')) {
      return decode<Members>(text, UnknownKeys::kRefuse);
    }
    decode<RawJson>(text);
  } catch (const Error& error) {
    throw RpcError(RpcCode::kParseError, error.what());
  }
  throw RpcError(RpcCode::kInvalidRequest, "a message must be a JSON object");
}

bool is_string(const RawJson& value) {
  return value.text.starts_with('"');
}

// Whether the escape at `place` is \uD and then one of `digits`.
bool is_surrogate(std::string_view json, std::size_t place, std::string_view digits) {
  const std::string_view escape = json.substr(place, kEscapeSize);
  return escape.size() == kEscapeSize &&
         (escape.starts_with("\\ud") || escape.starts_with("\\uD")) &&
         digits.find(escape[3]) != std::string_view::npos;
}

}  // namespace

void replace_lone_surrogates(std::string& json) {
  constexpr std::string_view kHigh = "89abAB";
  constexpr std::string_view kLow = "cdefCDEF";

  for (std::size_t place = 0; (place = json.find('\\', place)) != std::string::npos; place += 2) {
    if (is_surrogate(json, place, kHigh) && is_surrogate(json, place + kEscapeSize, kLow)) {
      place += kEscapeSize;
    } else if (is_surrogate(json, place, kHigh) || is_surrogate(json, place, kLow)) {
      json.replace(place, kEscapeSize, "\\uFFFD");
    }
  }
}

bool has_handshake(std::string_view revision) {
  return std::ranges::count(std::span(kRevisions).subspan(1), revision) > 0;
}

RpcError RpcError::unsupported_version(const std::string& requested) {
  const wire::VersionRefusal refusal{.supported = {kRevisions.begin(), kRevisions.end()},
                                     .requested = requested};
  RpcError error(RpcCode::kUnsupportedVersion,
                 concat("this server does not speak the revision ", quote(requested), ", but ",
                        join(refusal.supported, ", ")));
  error.data_ = RawJson{.text = encode(refusal)};
  return error;
}

std::string RpcError::response(const std::optional<RawJson>& id) const {
  return encode(wire::Response{
      .id = id,
      .error =
          wire::Fault{.code = static_cast<std::int64_t>(code_), .message = what(), .data = data_}});
}

void Request::parse(std::string_view text) {
  Members members = members_of(text);
  if (!members.contains("method") && (members.contains("result") || members.contains("error"))) {
    return;
  }

  if (const auto given = members.find("id"); given != members.end()) {
    if (!is_string(given->second) && !parse_integer(given->second.text)) {
      throw RpcError(RpcCode::kInvalidRequest, R"("id" must be a string or a whole number)");
    }
    id = given->second;
  }
  if (members["jsonrpc"].text != R"("2.0")") {
    throw RpcError(RpcCode::kInvalidRequest, R"(a message needs "jsonrpc": "2.0")");
  }
  if (!is_string(members["method"]) || members["method"].text == R"("")") {
    throw RpcError(RpcCode::kInvalidRequest, R"(a message needs a "method", as a string)");
  }
  method = decode<std::string>(members["method"].text);

  try {
    params = decode<std::optional<wire::Params>>(members["params"].text).value_or(wire::Params());
  } catch (const Error& error) {
    throw RpcError(RpcCode::kInvalidParams, concat("in \"params\": ", error.what()));
  }
}

}  // namespace cloche::mcp
