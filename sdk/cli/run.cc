// `cloche run` and `cloche exec`: a command with our own stdin, stdout, stderr and exit code.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "cloche/environment.h"
#include "cloche/interruption.h"
#include "sdk/cli/commands.h"
#include "sdk/cli/output.h"

namespace cloche::cli {
namespace {

// A waiting command postpones expiry, so this only bounds what a killed client leaves on a node.
constexpr double kRunTtlSeconds = 10;

// A job in the background would be stopped for reading its terminal, and nohup gives a stdin that
// cannot be read.
int own_input() {
  const bool in_background =
      ::isatty(STDIN_FILENO) == 1 && ::tcgetpgrp(STDIN_FILENO) != ::getpgrp();
  const bool unreadable = (::fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY;
  return in_background || unreadable ? -1 : STDIN_FILENO;
}

int run_attached(Client& client, const std::string& id, const api::Command& command) {
  const CommandStreams streams{
      .input = own_input(),
      .on_output = [](std::string_view bytes) { write_blocking(STDOUT_FILENO, bytes); },
      .on_error_output = [](std::string_view bytes) { write_blocking(STDERR_FILENO, bytes); },
  };

  // So that `cloche run ... | head` still cleans up.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    const api::CommandResult result = client.exec(id, command, streams);
    if (result.outcome == api::Outcome::kOutOfMemory) {
      complain("the command ran out of memory; give the sandbox more with --memory");
    } else if (result.outcome == api::Outcome::kTimedOut) {
      complain("the command timed out");
    }
    return static_cast<int>(result.exit_code);
  } catch (const Error& error) {
    if (error.os_error() == EPIPE) {
      return 128 + SIGPIPE;
    }
    if (error.os_error() == ENOSPC) {
      throw Error::os(ENOSPC, "write the command's output");
    }
    throw;
  }
}

api::Sandbox create_and_tell(Client& client, const api::SandboxSpec& spec) {
  api::Sandbox sandbox = client.create(spec);
  if (!spec.backend && sandbox.isolation != api::Isolation::kKvm && ::isatty(STDERR_FILENO) == 1) {
    complain(concat("using the ", sandbox.backend, " backend, with isolation ",
                    name_of(sandbox.isolation), "; `cloche doctor` says why"));
  }
  return sandbox;
}

// A sandbox on a shared node. It is deleted however we end.
class Borrowed {
 public:
  Borrowed(const NodeAddress& address, const std::string& id)
      : give_back_([address, id] {
          try {
            Client(address).remove(id);
          } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is gone, or its lease will
                                    // see to that.
          }
        }) {
    on_interruption(give_back_);
  }

  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

  ~Borrowed() {
    yield_to_interruption();
    give_back_();
  }

 private:
  std::function<void()> give_back_;
};

}  // namespace

int run(const Flags& flags) {
  const api::Command command = command_of(flags);
  api::SandboxSpec spec = spec_of(flags);

  if (variable("CLOCHE_URL")) {
    warn_of_unused_config(flags);
    spec.ttl_seconds = spec.ttl_seconds.value_or(kRunTtlSeconds);

    const NodeAddress address = NodeAddress::discover();
    Client client(address);
    const std::string id = create_and_tell(client, spec).id;
    const Borrowed sandbox(address, id);
    return run_attached(client, id, command);
  }

  NodeCommand launch = node_command(flags, "private");
  launch.overrides["pool"].text = R"({"keep_warm": false})";
  const LocalNode node(std::move(launch));
  Client client(node.address());
  return run_attached(client, create_and_tell(client, spec).id, command);
}

int exec(const Flags& flags) {
  const api::Command command = command_of(flags);
  Client client(NodeAddress::discover());
  return run_attached(client, flags.ids.at(0), command);
}

}  // namespace cloche::cli
