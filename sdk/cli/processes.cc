// `cloche process`.
#include "sdk/cli/processes.h"

#include <unistd.h>

#include <thread>

#include "cloche/process.h"
#include "sdk/cli/flags.h"
#include "sdk/cli/streams.h"
#include "sdk/cli/terminal.h"

namespace cloche::cli {
namespace {

void declare_process(Syntax& syntax, std::string& id, std::string& process_id) {
  syntax.sandbox(id);
  syntax.argument("PROCESS", &process_id, "The process's id");
}

void declare_offset(Syntax& syntax, std::int64_t& offset) {
  syntax.option("--offset", &offset, "BYTES", "Where in its output to start");
}

void report_dropped(std::int64_t bytes) {
  if (bytes > 0) {
    complain(concat("the first ", bytes, " bytes have left the log"));
  }
}

// Prints the log, and returns the process's record as it then is.
api::Process follow_log(Client& client, const std::string& id, const api::Attachment& attachment) {
  std::optional<api::Process> ended;
  std::optional<std::int64_t> offset;
  try {
    client.follow<api::ProcessEvent>(id, routes::kAttach, attachment, [&](const auto& event) {
      report_dropped(event.dropped.value_or(0));
      deliver_output(event.output, write_output);
      deliver_output(event.error_output, write_error_output);
      offset = event.next_offset;
      ended = event.process;
    });
    if (!ended) {
      throw Error(Code::kUnreachable, "the node ended the stream early");
    }
  } catch (const Error& error) {
    if (!offset || (error.code() != Code::kUnreachable && error.code() != Code::kInternal)) {
      throw;
    }
    throw Error(error.code(), concat(error.what(), "; go on with --offset ", *offset));
  }
  return *ended;
}

void send_input(Client& client, const std::string& id, const api::InputOrder& order) {
  client.upload(id, routes::kWriteInput, order, [](const Sink& sink) { pour(STDIN_FILENO, sink); });
}

struct Start {
  void declare(Syntax& syntax) {
    syntax.sandbox(id);
    syntax.json(json);
    program.declare(syntax);
    workload.declare(syntax);
    syntax.flag("--terminal", on_terminal, "Give it a terminal; with no command, run a shell");
  }

  [[nodiscard]] int run() const {
    if (on_terminal && workload.timeout) {
      throw Error(Code::kInvalidArgument, "a process on a terminal cannot have a --timeout");
    }
    Client client = connect();
    const api::Process process =
        on_terminal ? open_terminal(client, id, program, workload.words)
                    : client.call(id, routes::kStartProcess, workload.command(program));
    print_line(json ? encode(process) : printable(process.id));

    // As a shell reports a program that it cannot run.
    const std::int64_t code = process.exit_code.value_or(0);
    if (code != kExitCannotRun && code != kExitNotFound) {
      return 0;
    }
    const api::Log log = client.call(id, routes::kReadLog, {.process_id = process.id});
    write_error_output(log.output + log.error_output);
    return static_cast<int>(code);
  }

  std::string id;
  bool json = false;
  bool on_terminal = false;
  ProgramFlags program;
  WorkloadFlags workload;
};

struct Logs {
  void declare(Syntax& syntax) {
    declare_process(syntax, id, query.process_id);
    declare_offset(syntax, query.offset);
    syntax.flag("-f,--follow", follows, "Go on until the process ends");
    syntax.flag("--json", json, "Print JSON; with --follow, lines of it, with output in base64");
  }

  [[nodiscard]] int run() const {
    Client client = connect();
    const api::Attachment attachment{
        .process_id = query.process_id, .offset = query.offset, .follow = follows};
    if (!json) {
      follow_log(client, id, attachment);
    } else if (follows) {
      client.follow<api::ProcessEvent>(id, routes::kAttach, attachment,
                                       [](const auto& event) { print_line(encode(event)); });
    } else {
      print_line(encode(client.call(id, routes::kReadLog, query)));
    }
    return 0;
  }

  std::string id;
  api::LogQuery query;
  bool follows = false;
  bool json = false;
};

struct Attach {
  void declare(Syntax& syntax) {
    declare_process(syntax, id, attachment.process_id);
    declare_offset(syntax, attachment.offset);
    syntax.fails_with(kExitClocheFailed);
    syntax.footer("The process outlives this command. On a terminal, Enter ~ . detaches.");
  }

  [[nodiscard]] int run() const {
    Client client = connect();
    const api::Process found =
        client.call(id, routes::kGetProcess, {.process_id = attachment.process_id});
    if (found.kind == api::ProcessKind::kTerminal && has_terminal()) {
      return join_terminal(client, id, attachment);
    }

    if (own_input() >= 0 && found.state == api::ProcessState::kRunning) {
      std::thread(forward_input, client.address(), id, attachment.process_id).detach();
    }
    const api::Process ended = follow_log(client, id, attachment);
    return exit_code_for(ended.outcome.value_or(api::Outcome::kExited),
                         ended.exit_code.value_or(0));
  }

  static void forward_input(const NodeAddress& address, const std::string& id,
                            const std::string& process_id) {
    try {
      Client client(address);
      send_input(client, id, {.process_id = process_id});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has ended, or does not read.
    }
  }

  std::string id;
  api::Attachment attachment;
};

struct Write {
  void declare(Syntax& syntax) {
    declare_process(syntax, id, order.process_id);
    syntax.flag("--close", order.close, "Close its stdin afterwards");
    syntax.option("--offset", &order.offset, "BYTES", "Where this belongs in all of its input");
  }

  [[nodiscard]] int run() const {
    Client client = connect();
    send_input(client, id, order);
    return 0;
  }

  std::string id;
  api::InputOrder order;
};

struct Signal : Query<routes::kSignalProcess> {
  void declare(Syntax& syntax) {
    declare_process(syntax, id, arguments.process_id);
    syntax.optional_argument("SIGNAL", &arguments.signal, "A name or a number; TERM by default");
    syntax.json(json);
  }

  [[nodiscard]] int run() const {
    ask([](const api::Process& /*process*/) {});
    return 0;
  }
};

}  // namespace

int ListProcesses::run() const {
  const auto processes = connect().call(id, routes::kListProcesses, arguments).processes;

  Table rows{{"ID", "KIND", "STATE", "PID", "STARTED", "COMMAND"}};
  for (const api::Process& one : processes) {
    const std::string state = one.outcome
                                  ? concat(name_of(*one.outcome), " ", one.exit_code.value_or(0))
                                  : concat(name_of(one.state));
    rows.push_back(
        {one.id, concat(name_of(one.kind)), state, concat(one.pid), one.started_at, one.command});
  }
  json ? print_line(encode(processes)) : print_table(rows);
  return 0;
}

void RemoveProcesses::declare(Syntax& syntax) {
  syntax.sandbox(id);
  syntax.argument("PROCESS", &process_ids, "Their ids");
}

int RemoveProcesses::run() const {
  Client client = connect();
  return try_each(process_ids, [&](const std::string& process_id) {
    client.call(id, routes::kRemoveProcess, {.process_id = process_id});
  });
}

void add_process_commands(Syntax& root) {
  Syntax process = root.group("process", "Run programs in the background");
  process.add<Start>("start", "Start one, and print its id");
  process.add<ListProcesses>("ls", "List processes, terminals and sessions");
  process.add<Logs>("logs", "Print what it has written");
  process.add<Attach>("attach", "Join its stdin, stdout and stderr, and exit with its code");
  process.add<Write>("write", "Copy stdin to its stdin");
  process.add<Signal>("signal", "Send it a signal");
  process.add<RemoveProcesses>("rm", "Kill processes, and forget them and their logs");
}

}  // namespace cloche::cli
