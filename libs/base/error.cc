#include "cloche/error.h"

#include <algorithm>
#include <array>
#include <system_error>

namespace cloche {
namespace {

constexpr auto kNames = std::to_array<std::string_view>({
    "invalid_argument",
    "unauthenticated",
    "permission_denied",
    "not_found",
    "conflict",
    "sandbox_expired",
    "sandbox_lost",
    "too_large",
    "unsupported",
    "image_unavailable",
    "quota_exceeded",
    "internal",
    "no_capacity",
    "cancelled",
    "unreachable",
    "timeout",
});
static_assert(kNames.size() == static_cast<std::size_t>(Code::kTimeout) + 1);

}  // namespace

std::string_view name_of(Code code) {
  return kNames.at(static_cast<std::size_t>(code));
}

Code code_named(std::string_view name) {
  const auto code = static_cast<Code>(std::ranges::find(kNames, name) - kNames.begin());
  return code > Code::kCancelled ? Code::kInternal : code;
}

Error Error::os(int os_error, std::string_view operation, Code code) {
  Error error(code, concat("cannot ", operation, ": ", std::generic_category().message(os_error)));
  error.os_error_ = os_error;
  return error;
}

Error Error::from(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    return error;
  } catch (const std::system_error& failure) {
    Error error(Code::kInternal, failure.what());
    error.os_error_ = failure.code().value();
    return error;
  } catch (const std::exception& error) {
    return {Code::kInternal, error.what()};
  } catch (...) {
    return {Code::kInternal, "an exception of an unknown type was thrown"};
  }
}

}  // namespace cloche
