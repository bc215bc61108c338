// An authenticated API request, and the ways to read and answer it.
#pragma once

#include "cloche/api/sandboxes.h"
#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "libs/http/exchange.h"

namespace cloche::http_api {

inline constexpr std::size_t kMaxJsonBody = std::size_t{4} << 20;

struct Request {
  http::Exchange& exchange;
  api::Caller caller;
  std::string id;  // The {id} of the route.
  http::Fields query;

  [[nodiscard]] std::optional<std::string> parameter(std::string_view name) const;

  // No body at all reads as {}.
  template <class Body>
  Task<Body> read_json() {
    const std::string text = co_await exchange.read_all(kMaxJsonBody);
    co_return decode<Body>(trim(text).empty() ? "{}" : text, UnknownKeys::kRefuse);
  }

  // Makes a call, cancels it if the client hangs up, and passes the reply on as it is.
  template <class Call, class Reply>
  Task<> relay(Method<Call, Reply> method, const Call& message, int status = 200) {
    return relay_raw(call_raw("", method.interface, method.name, {.json = encode(message)}),
                     status);
  }

  Task<> relay_raw(Task<Message> pending, int status);
};

Task<> send_json(http::Exchange& exchange, int status, std::string_view json,
                 http::Fields fields = {});

api::Failure failure_of(const Error& error);
Task<> send_error(http::Exchange& exchange, Error error);

}  // namespace cloche::http_api
