// An authenticated API request, and the ways to read and answer it.
#pragma once

#include "cloche/api/sandboxes.h"
#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "cloche/sandbox_method.h"
#include "cloche/stream.h"
#include "libs/http/exchange.h"

namespace cloche::http_api {

inline constexpr std::size_t kMaxJsonBody = std::size_t{4} << 20;

// What a browser offers beside its token, and gets back.
inline constexpr const char* kWebSocketProtocol = "cloche";

// What routes need to know of the plugin.
struct Site {
  std::string openapi;
  std::optional<std::string> preview_url;  // With {} for the ticket.
  std::vector<api::Mount> mounts;
};

// A method that works in a sandbox, with its arguments.
struct Job {
  template <class Arguments, class Reply>
  Job(SandboxMethod<Arguments, Reply> method, const Arguments& values)
      : interface(method.interface),
        name(method.name),
        passive(method.passive),
        arguments(encode(values)) {}

  const char* interface;
  const char* name;
  bool passive;
  std::string arguments;
};

struct Request {
  http::Exchange& exchange;
  const Site& site;
  api::Caller caller;
  std::string id;          // The {id} of the route.
  http::Fields variables;  // Its other {parameters}.
  http::Fields query;

  [[nodiscard]] std::optional<std::string> parameter(std::string_view name) const;

  // No body at all reads as {}.
  Task<std::string> read_json_text();

  template <class Body>
  Task<Body> read_json() {
    const std::string text = co_await read_json_text();
    co_return decode<Body>(text, UnknownKeys::kRefuse);
  }

  // Does a job in the route's sandbox.
  [[nodiscard]] Task<Message> operate(const Job& job, Fds fds = Fds()) const;

  // Makes a call, cancels it if the client hangs up, and passes the reply on as it is.
  template <class Call, class Reply>
  Task<> relay(Method<Call, Reply> method, const Call& message, int status = 200) {
    return relay_raw(call_raw("", method.interface, method.name, {.json = encode(message)}),
                     status);
  }

  Task<> relay_raw(Task<Message> pending, int status);
};

// Waits on the channel by which a method says that its stream has begun. False if it will not.
Task<bool> await_start(const Fd& started);

// Keeps any failure but a cancellation, for a route that has more to do before it can report it.
Task<> keep_failure(Task<Message> pending, std::optional<Error>& failure);

Task<> send_json(http::Exchange& exchange, int status, std::string_view json,
                 http::Fields fields = {});

int status_of(Code code);
Task<> send_error(http::Exchange& exchange, Error error);

}  // namespace cloche::http_api
