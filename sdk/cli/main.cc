// cloche: the command line.
#include "sdk/cli/commands.h"

namespace cloche::cli {
namespace {

void add_commands(Syntax& root) {
  add_run_commands(root);
  add_sandbox_commands(root);
  add_snapshot_commands(root);
  add_image_commands(root);
  add_egress_command(root);
  add_copy_command(root);
  add_file_commands(root);
  add_search_commands(root);
  add_process_commands(root);
  add_session_commands(root);
  add_git_commands(root);
  add_port_commands(root);
  add_language_server_command(root);
  add_tool_command(root);
  add_mcp_command(root);
  add_node_commands(root);
  add_service_commands(root);
  add_plugin_commands(root);
  add_completion_command(root);
  add_manual_command(root);
}

}  // namespace
}  // namespace cloche::cli

int main(int argc, char** argv) {
  using namespace cloche::cli;
  try {
    cloche::open_standard_streams();
    return Syntax::execute({argv, static_cast<std::size_t>(argc)}, add_commands);
  } catch (const std::exception& error) {
    complain(error.what());
    return kExitClocheFailed;
  }
}
