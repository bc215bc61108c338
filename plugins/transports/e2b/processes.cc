#include "plugins/transports/e2b/processes.h"

#include <cstring>

#include "plugins/transports/e2b/accounts.h"
#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/input.h"

namespace cloche::e2b {
namespace {

constexpr const char* kHeartbeat = R"({"event":{"keepalive":{}}})";
constexpr std::size_t kMaxNoteBytes = 4096;  // As commands/1 has it.
constexpr std::int64_t kSignalExitBase = 128;

// As much as fits: the variables are the first to go.
std::string note_for(const StartRequest& request) {
  ProcessInfo info{.config = request.process, .tag = request.tag};
  std::string note = encode(info);
  if (note.size() > kMaxNoteBytes) {
    info.config.envs.clear();
    note = encode(info);
  }
  return note.size() <= kMaxNoteBytes ? note : encode(ProcessInfo{.tag = request.tag});
}

// One that was not started here has no note, or somebody else's.
ProcessInfo info_of(const api::Process& process) {
  ProcessInfo info;
  try {
    info = decode<ProcessInfo>(process.note.value_or("{}"));
  } catch (const Error&) {
    info = {};
  }

  info.pid = process.pid;
  if (info.config.cmd.empty()) {
    info.config.cmd = process.command;
  }
  return info;
}

Task<std::vector<api::Process>> running_in(const Box& box) {
  const api::ProcessFilter any;
  api::Processes all = co_await box.operate(api::commands::kList, any);
  std::erase_if(all.processes, [](const api::Process& process) {
    return process.state != api::ProcessState::kRunning ||
           process.kind == api::ProcessKind::kSession;
  });
  co_return std::move(all.processes);
}

// In the words of Go's os/exec, which E2B's users know.
EndEvent end_of(const api::Process& process) {
  if (process.outcome == api::Outcome::kTimedOut) {
    throw_timed_out();
  }

  const std::int64_t code = process.exit_code.value_or(0);
  EndEvent end{.exit_code = code, .exited = true, .status = concat("exit status ", code)};
  if (process.outcome != api::Outcome::kExited) {
    const char* name = ::sigdescr_np(static_cast<int>(code - kSignalExitBase));
    end = {.exit_code = -1,
           .exited = false,
           .status = "signal: " + lower_case(name == nullptr ? "unknown" : name)};
  }
  if (end.exit_code != 0) {
    end.error = end.status;
  }
  return end;
}

Task<> pass_on(Stream& stream, bool on_terminal, std::string line) {
  auto from = decode<api::ProcessEvent>(line);
  ProcessNews news;

  if (from.process && from.process->state == api::ProcessState::kRunning) {
    news.event.start.emplace().pid = from.process->pid;
  } else if (from.process) {
    news.event.end = end_of(*from.process);
  } else if (from.output && on_terminal) {
    news.event.data.emplace().pty = std::move(from.output);
  } else if (from.output) {
    news.event.data.emplace().output = std::move(from.output);
  } else if (from.error_output) {
    news.event.data.emplace().error_output = std::move(from.error_output);
  } else {
    co_return;
  }
  co_await stream.send(news);
}

LineTaker relay_to(Stream& stream, bool on_terminal) {
  return [&stream, on_terminal](std::string line) {
    return pass_on(stream, on_terminal, std::move(line));
  };
}

api::Launch launch_for(const StartRequest& request, const Account& account) {
  const ProcessConfig& config = request.process;
  api::Launch launch{.command = {.argv = {config.cmd},
                                 .cwd = account.resolve(config.cwd.value_or("")),
                                 .env = config.envs,
                                 .user = account.user},
                     .note = note_for(request)};
  api::Command& command = launch.command;
  command.argv.insert(command.argv.end(), config.args.begin(), config.args.end());
  command.env.insert(account.env.begin(), account.env.end());

  if (request.pty) {
    launch.terminal =
        api::Window{.rows = request.pty->size.rows, .columns = request.pty->size.cols};
  } else if (!request.input) {
    command.input = "";
  }
  return launch;
}

// As on E2B, the call's timeout is the command's too, though the command outlives the call.
Task<> start_process(Visit& visit, Stream& stream) {
  const StartRequest request = co_await stream.receive_only<StartRequest>();
  const Account account = co_await account_of(visit);

  api::Launch launch = launch_for(request, account);
  launch.command.timeout_seconds = timeout_seconds_of(visit.request);
  const LineTaker relay = relay_to(stream, request.pty.has_value());
  co_await guarded(visit.box.follow(api::commands::kLaunch, launch, relay),
                   stream.attend(kHeartbeat));
}

// It gives only what the process writes from now on.
Task<> join_process(Visit& visit, Stream& stream) {
  const ProcessRequest request = co_await stream.receive_only<ProcessRequest>();
  const api::Process process = co_await find_process(visit.box, request.process);
  const api::LogQuery query{.process_id = process.id};
  const api::Log so_far = co_await visit.box.operate(api::commands::kReadLog, query);

  ProcessNews news;
  news.event.start.emplace().pid = process.pid;
  co_await stream.send(news);

  const api::Attachment attachment{.process_id = process.id, .offset = so_far.next_offset};
  const LineTaker relay = relay_to(stream, process.kind == api::ProcessKind::kTerminal);
  co_await guarded(visit.box.follow(api::commands::kAttach, attachment, relay),
                   stream.attend(kHeartbeat));
}

Task<ProcessList> list_processes(Visit& visit, api::Empty /*nothing*/) {
  const std::vector<api::Process> processes = co_await running_in(visit.box);
  ProcessList list;
  for (const api::Process& process : processes) {
    list.processes.push_back(info_of(process));
  }
  co_return list;
}

Task<api::Empty> resize(Visit& visit, UpdateRequest request) {
  const api::Process process = co_await find_process(visit.box, request.process);
  if (request.pty) {
    const api::TerminalSize size{.process_id = process.id,
                                 .rows = request.pty->size.rows,
                                 .columns = request.pty->size.cols};
    co_await visit.box.operate(api::commands::kResizeTerminal, size);
  }
  co_return kNothing;
}

Task<api::Empty> send_signal(Visit& visit, SignalRequest request) {
  const api::Process process = co_await find_process(visit.box, request.process);
  const api::SignalOrder order{
      .process_id = process.id,
      .signal = request.signal == SignalName::kSignalSigkill ? "KILL" : "TERM"};
  const std::optional<api::Process> signaled =
      co_await unless<Code::kConflict>(visit.box.operate(api::commands::kSignal, order));
  if (!signaled) {
    throw Error(Code::kNotFound, concat("the command ", process.pid, " has ended"));
  }
  co_return kNothing;
}

}  // namespace

Task<api::Process> find_process(const Box& box, ProcessSelector selector) {
  const std::vector<api::Process> processes = co_await running_in(box);
  for (const api::Process& process : processes) {
    if (selector.pid == process.pid || (selector.tag && selector.tag == info_of(process).tag)) {
      co_return process;
    }
  }

  const std::string name = selector.tag ? quote(*selector.tag) : concat(selector.pid.value_or(0));
  throw Error(Code::kNotFound, concat("the sandbox runs no command ", name));
}

const Service& process_service() {
  static const Service kService{
      {"Start", streaming(start_process)},      {"Connect", streaming(join_process)},
      {"List", unary(list_processes)},          {"Update", unary(resize)},
      {"SendSignal", unary(send_signal)},       {"SendInput", unary(send_input)},
      {"StreamInput", streaming(stream_input)}, {"CloseStdin", unary(close_input)},
  };
  return kService;
}

}  // namespace cloche::e2b
