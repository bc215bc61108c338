// A sandbox, with the rights of whoever sent the request.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cloche/concurrency.h"
#include "cloche/stream.h"
#include "cloche/tools/box.h"

namespace cloche::e2b {

inline constexpr const char* kRoot = "root";

// Takes one line of what a method writes to its descriptor. The method waits meanwhile.
using LineTaker = std::function<Task<>(std::string)>;

// Tasks that its functions return borrow it.
class Box : public tools::Box {
 public:
  Box(const api::Caller& caller, const std::string& sandbox_id)
      : tools::Box(caller, sandbox_id), address_{.caller = caller, .id = sandbox_id} {}

  [[nodiscard]] const api::SandboxCall& address() const { return address_; }

  // As operate(), but the sandbox may expire or be paused meanwhile, as E2B's does under a command.
  template <class Arguments, class Reply>
  Task<Reply> observe(SandboxMethod<Arguments, Reply> method,
                      const std::type_identity_t<Arguments>& arguments, Fds fds = Fds()) const {
    return call_detail::decode_reply<Reply>(
        send(passive_call(method.interface, method.name, encode(arguments)), std::move(fds)));
  }

  // Observes a method that writes lines. All that came before a failure are taken.
  template <class Arguments>
  Task<> follow(SandboxMethod<Arguments, api::Empty> method,
                const std::type_identity_t<Arguments>& arguments, LineTaker take) const {
    return follow_call(passive_call(method.interface, method.name, encode(arguments)),
                       std::move(take));
  }

  // Throws as throw_gone() does if it is gone, or is paused and traffic is not to wake it.
  [[nodiscard]] Task<api::Sandbox> require_running() const;

  // If `work` fails when the sandbox no longer runs, that is the error.
  [[nodiscard]] Task<> explain(Task<> work) const;

 private:
  api::OperateCall passive_call(const char* interface, const char* method,
                                std::string arguments) const;
  static Task<Message> send(const api::OperateCall& order, Fds fds);
  static Task<> follow_call(api::OperateCall order, LineTaker take);

  api::SandboxCall address_;
};

// Throws kSandboxLost, in the words by which an SDK tells this from a fault of the network.
[[noreturn]] void throw_gone(std::string_view cause);

bool means_gone(const Error& error);

// All that the caller may see.
Task<std::vector<api::Sandbox>> list_all(api::SelectCall selection);

}  // namespace cloche::e2b
