// What a check works with: the plugin on trial, called more strictly than a node calls it, and the
// rest of a real node around it.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cloche/api/backend.h"
#include "cloche/api/node.h"
#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "cloche/files.h"
#include "cloche/sandbox_method.h"

namespace cloche::contracts {

// Neither is an Error, so a check that allows the plugin to fail does not catch them.
struct Breach : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct Inapplicable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Words>
void expect(bool holds, const Words&... complaint) {
  if (!holds) {
    throw Breach(concat(complaint...));
  }
}

void expect_text(std::string_view what, std::string_view actual, std::string_view expected);

// Nothing if `work` succeeds.
Task<std::optional<Error>> failure_in(Task<> work);

template <class Reply>
Task<> expect_failure(Code code, std::string what, Task<Reply> work) {
  const std::optional<Error> error = co_await failure_in(discard(std::move(work)));
  expect(error && error->code() == code, what, " should fail with ", name_of(code), ", but ",
         error ? concat("gave ", name_of(error->code()), ": ", error->what()) : "succeeded");
}

// Cancels `work` if it takes that long, and waits for its answer. False if it had to.
Task<bool> ends_within(Duration patience, Task<> work);

class Trial {
 public:
  Trial(api::PluginStatus subject, Path scratch)
      : subject_(std::move(subject)), scratch_(std::move(scratch)) {}

  [[nodiscard]] const std::string& subject() const { return subject_.name; }
  [[nodiscard]] bool provides(std::string_view interface) const;

  // A new, empty one in the node's data folder.
  [[nodiscard]] Path new_folder() const;

  // Every request also has a field that no revision defines yet.
  Task<Message> ask_raw(std::string interface, std::string method, Message request) const;

  template <class Request, class Reply>
  Task<Reply> ask(Method<Request, Reply> method, const std::type_identity_t<Request>& request,
                  Fds fds = Fds()) {
    Message message{.json = encode(request), .fds = std::move(fds)};
    return read_reply<Reply>(method.name,
                             ask_raw(method.interface, method.name, std::move(message)));
  }

  // Asks in the machine that such checks share.
  template <class Arguments, class Reply>
  Task<Reply> operate(SandboxMethod<Arguments, Reply> method,
                      std::type_identity_t<Arguments> arguments, Fds fds = Fds()) {
    const api::Machine shared = co_await machine();
    const InSandbox<Arguments> job{.workplace = workplace_of(shared),
                                   .arguments = std::move(arguments)};
    co_return co_await ask(method, job, std::move(fds));
  }

  // Runs a line in that machine.
  Task<std::string> shell(std::string line);

  // One of the default backend's, made at the first use.
  Task<api::Machine> machine();

  // An order for a small machine, whose image is ready. Without a name, of the default backend.
  static Task<api::MachineOrder> order_for(std::optional<std::string> backend);

  static api::Workplace workplace_of(const api::Machine& machine) {
    return {.channel = machine.channel, .defaults = machine.image_config};
  }

 private:
  template <class Reply>
  static Task<Reply> read_reply(const char* method, Task<Message> pending) {
    const Message reply = co_await pending;
    try {
      co_return decode<Reply>(reply.json);
    } catch (const Error& error) {
      throw Breach(concat("the reply to `", method, "` does not fit its schema: ", error.what()));
    }
  }

  api::PluginStatus subject_;
  Path scratch_;
  std::optional<api::Machine> machine_;
};

// The line's stdout. It must succeed.
Task<std::string> run_in(api::Machine machine, std::string line);

// Through the pool if there is one, which saves a boot.
Task<api::Machine> make_machine(api::MachineOrder order);

template <class Reply>
Task<Reply> tell(const api::Machine& machine, Method<api::MachineHandle, Reply> method) {
  return call(machine.backend, method, {.handle = machine.handle});
}

// All that comes, until the other end is closed.
Task<> collect(Fd source, std::string& bytes);

// Writes, and closes.
Task<> pour_into(Fd sink, std::string bytes);

}  // namespace cloche::contracts
