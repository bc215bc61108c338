// `cloche run`, `exec` and `shell`: a program with our own stdin, stdout, stderr and exit code.
#include <unistd.h>

#include <algorithm>

#include "sdk/cli/commands.h"
#include "sdk/cli/copier.h"
#include "sdk/cli/fresh_sandbox.h"
#include "sdk/cli/streams.h"
#include "sdk/cli/terminal.h"

namespace cloche::cli {
namespace {

struct Run {
  void declare(Syntax& syntax) {
    sandbox.declare(syntax);
    syntax.option("--copy-out", &copies_out, "SRC:DST", "Copy a file or folder out afterwards");
    program.declare(syntax);
    workload.declare(syntax);
    syntax.fails_with(kExitClocheFailed);
  }

  [[nodiscard]] int run() const {
    const api::Command command = workload.command(program);
    std::vector<CopyPair> results;
    std::ranges::transform(copies_out, std::back_inserter(results), parse_copy_out);
    for (const CopyPair& pair : results) {
      sandbox.require_apart_from_mounts(pair.to, "--copy-out");
    }

    FreshSandbox fresh(sandbox, program);
    const int code = run_attached(fresh.client(), fresh.id(), command);
    report_denials(fresh.client(), fresh.id());

    // If the command has failed, that is likely why, and its code says more than ours.
    Copier copier(fresh.client(), fresh.id(), {.user = program.user});
    const int status =
        try_each(results, [&copier](const CopyPair& pair) { copier.pull(pair.from, pair.to); });
    return code == 0 && status != 0 ? kExitClocheFailed : code;
  }

  SandboxFlags sandbox;
  std::vector<std::string> copies_out;
  ProgramFlags program;
  WorkloadFlags workload;
};

struct Exec {
  void declare(Syntax& syntax) {
    syntax.sandbox(id);
    program.declare(syntax);
    workload.declare(syntax);
    syntax.fails_with(kExitClocheFailed);
  }

  [[nodiscard]] int run() const {
    const api::Command command = workload.command(program);
    Client client = connect();
    return run_attached(client, id, command);
  }

  std::string id;
  ProgramFlags program;
  WorkloadFlags workload;
};

struct Shell {
  void declare(Syntax& syntax) {
    syntax.optional_argument("ID", &id, "The sandbox; without it, a fresh one");
    sandbox.declare(syntax);
    program.declare(syntax);
    syntax.workload(words);
    syntax.fails_with(kExitClocheFailed);
    syntax.footer("A command to run in place of the shell follows --. Enter ~ . disconnects.");
  }

  [[nodiscard]] int run() const {
    if (!id) {
      FreshSandbox fresh(sandbox, program);
      const int code = enter(fresh.client(), fresh.id());
      report_denials(fresh.client(), fresh.id());
      return code;
    }

    if (sandbox != SandboxFlags()) {
      throw Error(Code::kInvalidArgument,
                  "flags such as --image and --copy are for a fresh sandbox; give those or an ID");
    }
    Client client = connect();
    return enter(client, *id);
  }

  int enter(Client& client, const std::string& sandbox_id) const {
    if (has_terminal()) {
      const api::Process terminal = open_terminal(client, sandbox_id, program, words);
      return join_terminal(client, sandbox_id,
                           {.process_id = terminal.id, .hang_up_on_close = true});
    }

    // As with ssh, the shell then reads a script.
    auto command = program.as<api::Command>();
    command.argv = words;
    if (words.empty()) {
      command.command = R"(exec "$0")";
    }
    return run_attached(client, sandbox_id, command);
  }

  std::optional<std::string> id;
  SandboxFlags sandbox;
  ProgramFlags program;
  std::vector<std::string> words;
};

}  // namespace

void add_run_commands(Syntax& root) {
  root.add<Run>("run", "Run one command in a fresh sandbox");
  root.add<Exec>("exec", "Run a command in a sandbox");
  root.add<Shell>("shell", "Open a terminal in a sandbox");
}

}  // namespace cloche::cli
