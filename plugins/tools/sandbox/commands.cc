#include "cloche/tools/content.h"
#include "cloche/tools/output.h"
#include "plugins/tools/sandbox/handlers.h"

namespace cloche::sandbox_tools {
namespace {

ProcessStatus status_of(api::Process process) {
  return {.process_id = std::move(process.id),
          .state = process.state,
          .command = std::move(process.command),
          .outcome = process.outcome,
          .exit_code = process.exit_code};
}

std::string describe(const Logs& logs) {
  const std::string ending = logs.exit_code ? concat(", with exit code ", *logs.exit_code) : "";
  return concat(logs.dropped > 0 ? concat("[", logs.dropped, " earlier bytes are gone]\n") : "",
                tools::section("stdout", logs.output), tools::section("stderr", logs.error_output),
                "--- state: ", name_of(logs.state), ending, " ---\n",
                "--- next_offset: ", logs.next_offset, " ---");
}

}  // namespace

Task<Answer<ExecResult>> exec(Run& run, ExecArguments arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  const double timeout = run.timeout_seconds(arguments.timeout_seconds);
  const api::Command command{.command = std::move(arguments.command),
                             .cwd = std::move(arguments.cwd),
                             .env = std::move(arguments.env),
                             .input = std::move(arguments.input),
                             .timeout_seconds = timeout};

  const std::vector<api::Denial> earlier = co_await box.denials();
  tools::Output output(run);
  const api::CommandResult result = co_await box.exec(command, output);

  Answer<ExecResult> answer{.structured = {.outcome = result.outcome,
                                           .exit_code = result.exit_code,
                                           .duration_ms = result.duration_ms},
                            .content = {tools::text_content(tools::describe(result))}};
  output.fill(answer.structured);
  answer.structured.notes = co_await tools::describe_denials(box, earlier);
  if (const auto remedy = tools::remedy_for(result.outcome, run, timeout)) {
    answer.structured.notes.push_back(*remedy);
    answer.is_error = true;
  }
  tools::add_notes(answer.content, answer.structured.notes);
  co_return answer;
}

Task<Answer<ProcessStatus>> start_process(Run& run, NewProcess arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);

  // No tool writes to it, so a read of stdin must not wait.
  const api::Command command{.command = std::move(arguments.command),
                             .cwd = std::move(arguments.cwd),
                             .env = std::move(arguments.env),
                             .input = ""};
  api::Process process = co_await box.operate(api::commands::kStart, command);
  co_return Answer<ProcessStatus>{.structured = status_of(std::move(process))};
}

Task<Answer<ProcessList>> list_processes(Run& run, SandboxName arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  const api::ProcessFilter filter{.kind = api::ProcessKind::kProcess};
  api::Processes found = co_await box.operate(api::commands::kList, filter);

  Answer<ProcessList> answer;
  for (api::Process& process : found.processes) {
    answer.structured.processes.push_back(status_of(std::move(process)));
  }
  co_return answer;
}

Task<Answer<Logs>> read_logs(Run& run, LogArguments arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  const api::LogQuery query{.process_id = arguments.process_id, .offset = arguments.offset};
  const api::Log log = co_await box.operate(api::commands::kReadLog, query);

  Logs logs{.next_offset = log.next_offset,
            .dropped = log.dropped,
            .state = log.process.state,
            .exit_code = log.process.exit_code};
  tools::Output output(run);
  output.add_output(log.output);
  output.add_error_output(log.error_output);
  output.fill(logs);
  co_return Answer<Logs>{.structured = logs, .content = {tools::text_content(describe(logs))}};
}

Task<Answer<ProcessStatus>> kill_process(Run& run, KillArguments arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  const api::SignalOrder order{.process_id = arguments.process_id, .signal = arguments.signal};
  api::Process process = co_await box.operate(api::commands::kSignal, order);
  co_return Answer<ProcessStatus>{.structured = status_of(std::move(process))};
}

}  // namespace cloche::sandbox_tools
