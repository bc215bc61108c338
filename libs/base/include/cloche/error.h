// The one error type. Its message names the cause and, where there is one, the remedy.
#pragma once

#include <cerrno>
#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cloche/text.h"

namespace cloche {

enum class Code : std::uint8_t {
  kInvalidArgument,
  kUnauthenticated,
  kPermissionDenied,
  kNotFound,
  kConflict,
  kSandboxExpired,
  kSandboxLost,
  kTooLarge,
  kUnsupported,
  kImageUnavailable,
  kQuotaExceeded,
  kInternal,
  kNoCapacity,
  kCancelled,  // The caller gave up, so no node ever sends it.

  // These arise only in a client.
  kUnreachable,  // No connection could be made, or it broke.
  kTimeout,
};

// The name in the API, such as "not_found".
std::string_view name_of(Code code);

// A name that we do not know a peer to send reads as kInternal.
Code code_named(std::string_view name);

class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  // A failed system call: "cannot <operation>: <what the OS said>".
  static Error os(int os_error, std::string_view operation, Code code = Code::kInternal);

  // Whatever was thrown, as an Error.
  static Error from(const std::exception_ptr& thrown);
  static Error current() { return from(std::current_exception()); }

  [[nodiscard]] Code code() const { return code_; }
  [[nodiscard]] int os_error() const { return os_error_; }

 private:
  Code code_;
  int os_error_ = 0;
};

// Returns the result of a system call, or throws if it is negative. `operation` completes "cannot".
template <class Result, class... Words>
Result check(Result result, const Words&... operation) {
  if (result < 0) {
    const int os_error = errno;
    throw Error::os(os_error, concat(operation...));
  }
  return result;
}

}  // namespace cloche
