// Cloche's errors, as E2B's SDKs expect to hear of them.
#pragma once

#include <optional>
#include <string_view>

#include "cloche/error.h"
#include "cloche/json.h"
#include "libs/http/exchange.h"
#include "plugins/transports/e2b/errors.schema.h"

namespace cloche::e2b {

RpcError rpc_error_of(const Error& error);

// In the form that the request's route calls for.
Task<> send_error(http::Exchange& exchange, Error error);

// For a part of E2B's API that is left out.
[[noreturn]] void throw_left_out(std::string_view feature);

// The same, unless the field that asks for it is absent or empty.
void refuse_if_given(const std::optional<RawJson>& field, std::string_view feature);

// Nothing if `work` fails with one of these codes.
template <Code... kCodes, class T>
Task<std::optional<T>> unless(Task<T> work) {
  std::optional<T> result;
  try {
    result = co_await work;
  } catch (const Error& error) {
    if (((error.code() != kCodes) && ...)) {
      throw;
    }
  }
  co_return result;
}

}  // namespace cloche::e2b
