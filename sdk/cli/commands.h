// The commands of `cloche`, a file to each of these, and what they all use.
#pragma once

#include "cloche/client.h"
#include "sdk/cli/output.h"
#include "sdk/cli/syntax.h"

namespace cloche::cli {

namespace routes = api::routes;

void add_run_commands(Syntax& root);
void add_sandbox_commands(Syntax& root);
void add_snapshot_commands(Syntax& root);
void add_image_commands(Syntax& root);
void add_egress_command(Syntax& root);
void add_copy_command(Syntax& root);
void add_file_commands(Syntax& root);
void add_search_commands(Syntax& root);
void add_process_commands(Syntax& root);
void add_session_commands(Syntax& root);
void add_git_commands(Syntax& root);
void add_port_commands(Syntax& root);
void add_language_server_command(Syntax& root);
void add_tool_command(Syntax& root);
void add_mcp_command(Syntax& root);
void add_node_commands(Syntax& root);
void add_service_commands(Syntax& root);
void add_plugin_commands(Syntax& root);
void add_completion_command(Syntax& root);
void add_manual_command(Syntax& root);

// A person would rather be told at once, and a script has loops of its own.
inline Client connect() {
  const auto warn = [](const std::string& why) { complain("this is incomplete: " + why); };
  return Client(NodeAddress::discover(), {.retries = 0, .on_incomplete = warn});
}

// The base of a command that makes one call in a sandbox, and prints the reply.
template <const auto& kRoute>
struct Query {
  using Arguments = std::decay_t<decltype(kRoute)>::Arguments;
  using Reply = std::decay_t<decltype(kRoute)>::Reply;

  void begin(Syntax& syntax) {
    syntax.sandbox(id);
    syntax.json(json);
    if constexpr (requires { arguments.user; }) {
      syntax.user(arguments.user);
    }
  }

  // `show` prints it for people.
  template <class Show>
  Reply ask(Show show) const {  // NOLINT(modernize-use-nodiscard)
    Reply reply = connect().call(id, kRoute, arguments);
    json ? print_line(encode(reply)) : show(reply);
    return reply;
  }

  std::string id;
  bool json = false;
  Arguments arguments;
};

// Goes on after a failure, and returns the exit code.
template <class Item, class Work>
int try_each(const std::vector<Item>& items, Work work) {
  int status = 0;
  for (const Item& item : items) {
    try {
      work(item);
    } catch (const Error& error) {
      complain(error.what());
      status = kExitFailed;
    }
  }
  return status;
}

}  // namespace cloche::cli
