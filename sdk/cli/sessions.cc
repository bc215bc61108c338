// `cloche session`.
#include "sdk/cli/flags.h"
#include "sdk/cli/processes.h"
#include "sdk/cli/streams.h"

namespace cloche::cli {
namespace {

struct OpenSession {
  void declare(Syntax& syntax) {
    syntax.sandbox(id);
    syntax.json(json);
    program.declare(syntax);
  }

  [[nodiscard]] int run() const {
    const api::Process session =
        connect().call(id, routes::kOpenSession, program.as<api::SessionSpec>());
    print_line(json ? encode(session) : printable(session.id));
    return 0;
  }

  std::string id;
  bool json = false;
  ProgramFlags program;
};

struct ExecInSession : Query<routes::kExecInSession> {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.argument("SESSION", &arguments.process_id, "The session's id");
    workload.declare(syntax);
    syntax.fails_with(kExitClocheFailed);
    syntax.footer("The line follows --. As with ssh, its words are joined for the shell to read.");
  }

  int run() {
    workload.require_words();
    arguments.command = join(workload.words, " ");
    arguments.timeout_seconds = workload.timeout_seconds().value_or(0);

    const api::SessionResult result = ask(show);
    return exit_code_for(result.outcome, result.exit_code);
  }

  static void show(const api::SessionResult& result) {
    write_output(result.output);
    write_error_output(result.error_output);
    if (result.truncated) {
      complain("the middle of the output was cut; redirect it to a file to keep all of it");
    }
    if (result.session_ended) {
      complain("the session has ended");
    }
  }

  WorkloadFlags workload;
};

struct ListSessions : ListProcesses {
  ListSessions() { arguments.kind = api::ProcessKind::kSession; }
};

}  // namespace

void add_session_commands(Syntax& root) {
  Syntax session = root.group("session", "Keep a shell's folder and variables between commands");
  session.add<OpenSession>("open", "Open one, and print its id");
  session.add<ExecInSession>("exec", "Run a line in it");
  session.add<ListSessions>("ls", "List sessions");
  session.add<RemoveProcesses>("rm", "End sessions, and all that they started");
}

}  // namespace cloche::cli
