#include "plugins/transports/http/request.h"

#include <algorithm>

#include "cloche/api/http.h"
#include "cloche/host.h"
#include "cloche/stream.h"

namespace cloche::http_api {

int status_of(Code code) {
  switch (code) {
    case Code::kInvalidArgument:
      return 400;
    case Code::kUnauthenticated:
      return 401;
    case Code::kPermissionDenied:
      return 403;
    case Code::kNotFound:
      return 404;
    case Code::kConflict:
      return 409;
    case Code::kSandboxExpired:
    case Code::kSandboxLost:
      return 410;
    case Code::kTooLarge:
      return 413;
    case Code::kUnsupported:
    case Code::kImageUnavailable:
      return 422;
    case Code::kQuotaExceeded:
      return 429;
    case Code::kNoCapacity:
      return 503;
    case Code::kInternal:
    case Code::kCancelled:
    case Code::kUnreachable:
    case Code::kTimeout:
      break;
  }
  return 500;
}

std::optional<std::string> Request::parameter(std::string_view name) const {
  const auto found = std::ranges::find(query, name, &http::Fields::value_type::first);
  return found == query.end() ? std::nullopt : std::optional(found->second);
}

Task<std::string> Request::read_json_text() {
  std::string text = co_await exchange.read_all(kMaxJsonBody);
  co_return trim(text).empty() ? "{}" : std::move(text);
}

Task<Message> Request::operate(const Job& job, Fds fds) const {
  constexpr auto kOperate = api::sandboxes::kOperate;
  const api::OperateCall message{.caller = caller,
                                 .id = id,
                                 .interface = job.interface,
                                 .method = job.name,
                                 .passive = job.passive,
                                 .arguments = {job.arguments}};
  return call_raw("", kOperate.interface, kOperate.name,
                  {.json = encode(message), .fds = std::move(fds)});
}

Task<> Request::relay_raw(Task<Message> pending, int status) {
  const Message reply = co_await guarded(std::move(pending), exchange.watch_client());
  Task<> response = status == http::kNoContent ? exchange.respond(status, {}, "")
                                               : send_json(exchange, status, reply.json);
  co_await response;
}

Task<bool> await_start(const Fd& started) {
  std::array<char, 1> sign{};
  co_return co_await read_exactly(started.get(), sign);
}

Task<> keep_failure(Task<Message> pending, std::optional<Error>& failure) {
  try {
    co_await pending;
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    failure = error;
  }
}

Task<> send_json(http::Exchange& exchange, int status, std::string_view json, http::Fields fields) {
  fields.emplace_back("Content-Type", "application/json");
  return exchange.respond(status, std::move(fields), concat(json, "\n"));
}

Task<> send_error(http::Exchange& exchange, Error error) {
  const api::ErrorBody body{.error = failure_of(error)};

  http::Fields fields;
  if (body.error.retryable) {
    fields.emplace_back("Retry-After", "1");
  } else if (error.code() == Code::kUnauthenticated) {
    fields.emplace_back("WWW-Authenticate", "Bearer");
  } else if (error.code() == Code::kInternal) {
    log(CLOCHE_LOG_INFO, exchange.request().method, " ", quote(exchange.request().target),
        " failed: ", error.what());
  }
  return send_json(exchange, status_of(error.code()), encode(body), std::move(fields));
}

}  // namespace cloche::http_api
