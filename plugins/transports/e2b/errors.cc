#include "plugins/transports/e2b/errors.h"

#include "plugins/transports/e2b/request.h"

namespace cloche::e2b {
namespace {

constexpr int kInsufficientStorage = 507;

struct Meaning {
  int status;
  const char* rpc_code;
};

Meaning meaning_of(Code code) {
  switch (code) {
    case Code::kInvalidArgument:
      return {400, "invalid_argument"};
    case Code::kUnauthenticated:
      return {401, "unauthenticated"};
    case Code::kPermissionDenied:
      return {403, "permission_denied"};
    case Code::kNotFound:
    case Code::kImageUnavailable:
      return {404, "not_found"};
    case Code::kConflict:
      return {409, "already_exists"};
    case Code::kTooLarge:
      return {413, "resource_exhausted"};
    case Code::kQuotaExceeded:
      return {429, "resource_exhausted"};
    case Code::kUnsupported:
      return {501, "unimplemented"};
    case Code::kSandboxExpired:
    case Code::kSandboxLost:
    case Code::kUnreachable:
      return {502, "unavailable"};
    case Code::kNoCapacity:
      return {503, "resource_exhausted"};
    case Code::kTimeout:
      return {504, "deadline_exceeded"};
    case Code::kInternal:
    case Code::kCancelled:
      break;
  }
  return {500, "internal"};
}

}  // namespace

RpcError rpc_error_of(const Error& error) {
  return {.code = meaning_of(error.code()).rpc_code, .message = error.what()};
}

Task<> send_error(http::Exchange& exchange, Error error) {
  const std::string& target = exchange.request().target;
  int status = meaning_of(error.code()).status;
  if (target.starts_with("/process.") || target.starts_with("/filesystem.")) {
    return send_json(exchange, status, encode(rpc_error_of(error)));
  }

  // Only a full disk makes a file too large.
  if (target.starts_with("/files") && error.code() == Code::kTooLarge) {
    status = kInsufficientStorage;
  }
  return send_json(exchange, status, encode(HttpError{.code = status, .message = error.what()}));
}

void throw_left_out(std::string_view feature) {
  throw Error(Code::kUnsupported, concat("Cloche does not support ", feature,
                                         "; docs/e2b.md lists what it offers of E2B's API"));
}

void refuse_if_given(const std::optional<RawJson>& field, std::string_view feature) {
  if (field && field->text != "{}" && field->text != "[]") {
    throw_left_out(feature);
  }
}

}  // namespace cloche::e2b
