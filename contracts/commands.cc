// commands/1, in a real sandbox.
#include "cloche/api/commands.h"

#include <algorithm>

#include "cloche/random.h"
#include "cloche/stream.h"
#include "contracts/suites.h"

namespace cloche::contracts {
namespace {

namespace commands = api::commands;

Task<> reports_each_outcome(Trial& trial) {
  const api::Command failing{
      .command = "cat; echo $WORD >&2; exit 3", .env = {{"WORD", "error"}}, .input = "input"};
  const api::CommandResult failed = co_await trial.operate(commands::kExec, failing);
  expect(failed.exit_code == 3 && failed.output == "input" && failed.error_output == "error\n",
         "a command that fails gave ", encode(failed));

  const api::Command slow{.argv = {"sleep", "60"}, .timeout_seconds = 0.1};
  const api::CommandResult late = co_await trial.operate(commands::kExec, slow);
  expect_text("the outcome of a slow one", name_of(late.outcome), "timed_out");

  const api::Command nothing;
  co_await expect_failure(Code::kInvalidArgument, "an empty command",
                          trial.operate(commands::kExec, nothing));
}

Task<> streams_exact_bytes(Trial& trial) {
  const std::string bytes = random_bytes(4 * kBulkChunkSize);
  const api::Command cat{.argv = {"cat"}};
  Fds theirs;
  Fd input = open_channel(theirs);
  Fd output = open_channel(theirs);
  const Fd error_output = open_channel(theirs);

  std::string echoed;
  co_await all_of(discard(trial.operate(commands::kExec, cat, std::move(theirs))),
                  pour_into(std::move(input), bytes), collect(std::move(output), echoed));
  expect(echoed == bytes, "what came out of `cat` is not what went in");
}

Task<> looks_after_processes(Trial& trial) {
  const api::Command sleep{.argv = {"sleep", "60"}};
  const api::Process process = co_await trial.operate(commands::kStart, sleep);
  const api::ProcessFilter any;
  const api::Processes list = co_await trial.operate(commands::kList, any);
  expect(std::ranges::count(list.processes, process.id, &api::Process::id) == 1,
         "a process that runs is not listed");

  const api::SignalOrder kill{.process_id = process.id, .signal = "KILL"};
  const api::Process killed = co_await trial.operate(commands::kSignal, kill);
  expect_text("its state after KILL", name_of(killed.state), "ended");

  const api::ProcessId id{.process_id = process.id};
  co_await trial.operate(commands::kRemove, id);
  co_await expect_failure(Code::kNotFound, "`get` after `remove`",
                          trial.operate(commands::kGet, id));
}

Task<> keeps_a_sessions_state(Trial& trial) {
  const api::SessionSpec plain;
  const api::Process session = co_await trial.operate(commands::kOpenSession, plain);
  api::SessionCommand line{.process_id = session.id, .command = "word=kept"};
  co_await trial.operate(commands::kExecInSession, line);

  line.command = "echo $word";
  const api::SessionResult result = co_await trial.operate(commands::kExecInSession, line);
  expect_text("a variable of the command before", result.output, "kept\n");
}

constexpr auto kCommandsChecks = std::to_array<Check>({
    {"reports how a command ended", reports_each_outcome},
    {"streams exact bytes both ways", streams_exact_bytes},
    {"starts, lists, signals and forgets a process", looks_after_processes},
    {"keeps a session's state", keeps_a_sessions_state},
});

}  // namespace

constinit const Suite kCommandsSuite{commands::kInterface, kPatientSeconds, kCommandsChecks};

}  // namespace cloche::contracts
