#include "plugins/guest-client/processes.h"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "cloche/clock.h"
#include "cloche/concurrency.h"
#include "libs/crypto/crypto.h"
#include "libs/validation/validation.h"
#include "plugins/guest-client/arguments.h"
#include "plugins/guest-client/exec.h"
#include "plugins/guest-client/operation.h"

namespace cloche::guest_client {
namespace {

// A log holds about 1 MiB, and for a moment also what was in the pipes when its process ended.
constexpr std::size_t kMaxLogBytes = std::size_t{4} << 20;

// Those of all jobs must fit one reply.
constexpr std::size_t kMaxNoteBytes = 4096;

constexpr int kLastSignal = 64;

api::Process process_of(const wire::Job& job) {
  if (!wire::Job::Kind_IsValid(job.kind())) {
    throw_malformed();
  }

  api::Process process{
      .id = job.id(),
      .kind = static_cast<api::ProcessKind>(job.kind()),
      .state = job.has_exit() ? api::ProcessState::kEnded : api::ProcessState::kRunning,
      .pid = job.pid(),
      .command = job.command(),
      .started_at = rfc3339(job.started_unix_us() / 1000),
  };
  if (!job.note().empty()) {
    process.note = job.note();
  }
  if (job.has_exit()) {
    const api::CommandResult result = result_of(job.exit());
    process.outcome = result.outcome;
    process.exit_code = result.exit_code;
    process.duration_ms = result.duration_ms;
  }
  return process;
}

Task<api::Process> ask_for_process(api::Channel channel, wire::Request request) {
  const wire::Reply reply = co_await ask(std::move(channel), std::move(request), wire::Reply::kJob);
  co_return process_of(reply.job());
}

wire::Request start_request(wire::Job::Kind kind, const api::Command& command,
                            const api::Workplace& workplace) {
  wire::Request request;
  request.mutable_start_job()->set_kind(kind);
  *request.mutable_start_job()->mutable_exec() = exec_of(command, workplace);
  return request;
}

void set_size(wire::WindowSize& window, std::int64_t rows, std::int64_t columns) {
  window.set_rows(rows);
  window.set_columns(columns);
}

int signal_named(const std::string& given) {
  std::string name = upper_case(given);
  name.erase(0, name.starts_with("SIG") ? 3 : 0);

  for (int number = 1; number <= kLastSignal; ++number) {
    const char* known = ::sigabbrev_np(number);
    if (parse_integer(name) == number || (known != nullptr && name == known)) {
      return number;
    }
  }
  throw Error(Code::kInvalidArgument, concat("there is no signal ", quote(given),
                                             "; give a name such as TERM, INT or KILL, ",
                                             "or a number from 1 to ", kLastSignal));
}

bool is_output(const Frame& frame) {
  return frame.kind == FrameKind::kData || frame.kind == FrameKind::kErrorOutput;
}

// Where the guest starts. It may skip ahead, but not back.
Task<std::int64_t> receive_start(Operation& operation, std::int64_t wanted) {
  const wire::Began began = co_await operation.receive_began();
  if (std::cmp_less(began.offset(), wanted) || began.offset() > INT64_MAX / 2) {
    throw_malformed();
  }
  co_return static_cast<std::int64_t>(began.offset());
}

Task<> send_event(int sink, const api::ProcessEvent& event) {
  const std::string line = encode(event) + "\n";
  co_await deliver(sink, line);
}

// From `offset` up to the job's record.
Task<> relay_log(Operation& operation, std::int64_t offset, int sink) {
  for (bool ended = false; !ended;) {
    const Frame frame = co_await operation.receive();
    ended = !is_output(frame);

    api::ProcessEvent event;
    if (ended) {
      event.process = process_of(parse_reply(frame, wire::Reply::kJob).job());
    } else {
      (frame.kind == FrameKind::kData ? event.output : event.error_output) =
          to_base64(frame.payload);
      offset += std::ssize(frame.payload);
    }
    event.next_offset = offset;
    co_await send_event(sink, event);
  }
}

wire::Request launch_request(const api::Launch& order, const api::Workplace& workplace) {
  require_program(order.command);
  validate_size(order.note.size(), kMaxNoteBytes, "\"note\"");
  if (order.terminal && order.command.input) {
    throw Error(Code::kInvalidArgument, R"(a command on a terminal takes no "stdin")");
  }

  wire::Request request = start_request(order.terminal ? wire::Job::TERMINAL : wire::Job::PROCESS,
                                        order.command, workplace);
  wire::StartJob& start = *request.mutable_start_job();
  start.set_note(order.note);
  start.set_attached(true);
  if (order.terminal) {
    set_size(*start.mutable_window(), order.terminal->rows, order.terminal->columns);
  }
  return request;
}

}  // namespace

Task<api::Process> start_process(InSandbox<api::Command> call) {
  const api::Command& command = call.arguments;
  require_program(command);

  const wire::Request request = start_request(wire::Job::PROCESS, command, call.workplace);
  Operation operation = co_await Operation::begin(call.workplace.channel, request);
  if (command.input) {
    co_await operation.send_data(*command.input);
  }
  const wire::Reply reply = co_await operation.receive_reply(wire::Reply::kJob);
  co_return process_of(reply.job());
}

Task<> launch(InSandbox<api::Launch> call, Fds& fds) {
  const Fds sink = take_descriptors(fds, 1);
  const wire::Request request = launch_request(call.arguments, call.workplace);
  Operation operation = co_await Operation::begin(call.workplace.channel, request);
  if (call.arguments.command.input) {
    co_await operation.send_data(*call.arguments.command.input);
  }

  // Only the last event says that it has ended, however soon that was.
  wire::Reply started = co_await operation.receive_reply(wire::Reply::kJob);
  started.mutable_job()->clear_exit();
  const std::int64_t offset = co_await receive_start(operation, 0);
  const api::ProcessEvent first{
      .next_offset = offset, .dropped = offset, .process = process_of(started.job())};
  co_await send_event(sink[0].get(), first);
  co_await relay_log(operation, offset, sink[0].get());
}

Task<api::Process> open_terminal(InSandbox<api::TerminalSpec> call) {
  const api::TerminalSpec& spec = call.arguments;
  const api::Command command{.argv = spec.argv,
                             .command = spec.command,
                             .cwd = spec.cwd,
                             .env = spec.env,
                             .user = spec.user};
  if (!command.argv.empty()) {
    require_program(command);
  }
  call.workplace.defaults.env.try_emplace("TERM", "xterm-256color");

  wire::Request request = start_request(wire::Job::TERMINAL, command, call.workplace);
  set_size(*request.mutable_start_job()->mutable_window(), spec.rows, spec.columns);
  return ask_for_process(call.workplace.channel, std::move(request));
}

Task<api::Process> open_session(InSandbox<api::SessionSpec> call) {
  const api::SessionSpec& spec = call.arguments;
  const api::Command command{.cwd = spec.cwd, .env = spec.env, .user = spec.user};
  return ask_for_process(call.workplace.channel,
                         start_request(wire::Job::SESSION, command, call.workplace));
}

Task<api::Processes> list_processes(InSandbox<api::ProcessFilter> call) {
  wire::Request request;
  request.mutable_list_jobs();
  const wire::Reply reply = co_await ask(call.workplace.channel, request, wire::Reply::kJobs);
  if (reply.jobs().jobs_size() > kMaxGuestJobs) {
    throw_malformed();
  }

  api::Processes result;
  for (const wire::Job& job : reply.jobs().jobs()) {
    api::Process process = process_of(job);
    if (process.kind == call.arguments.kind.value_or(process.kind)) {
      result.processes.push_back(std::move(process));
    }
  }
  co_return result;
}

Task<api::Process> get_process(InSandbox<api::ProcessId> call) {
  wire::Request request = job_request(call.arguments.process_id);
  request.mutable_job()->mutable_get();
  return ask_for_process(call.workplace.channel, std::move(request));
}

Task<> remove_process(InSandbox<api::ProcessId> call) {
  wire::Request request = job_request(call.arguments.process_id);
  request.mutable_job()->mutable_remove();
  co_await ask(call.workplace.channel, request, wire::Reply::kDone);
}

Task<api::Process> signal_process(InSandbox<api::SignalOrder> call) {
  wire::Request request = job_request(call.arguments.process_id);
  request.mutable_job()->set_signal(signal_named(call.arguments.signal));
  return ask_for_process(call.workplace.channel, std::move(request));
}

Task<> resize_terminal(InSandbox<api::TerminalSize> call) {
  wire::Request request = job_request(call.arguments.process_id);
  set_size(*request.mutable_job()->mutable_resize(), call.arguments.rows, call.arguments.columns);
  co_await ask(call.workplace.channel, request, wire::Reply::kDone);
}

Task<api::Log> read_log(InSandbox<api::LogQuery> call) {
  wire::Request request = job_request(call.arguments.process_id);
  request.mutable_job()->mutable_read_log()->set_offset(call.arguments.offset);
  Operation operation = co_await Operation::begin(call.workplace.channel, request);

  api::Log log;
  log.next_offset = co_await receive_start(operation, call.arguments.offset);
  log.dropped = log.next_offset - call.arguments.offset;

  std::string* last = &log.output;
  Frame frame = co_await operation.receive();
  while (is_output(frame) && log.output.size() + log.error_output.size() <= kMaxLogBytes) {
    last = frame.kind == FrameKind::kData ? &log.output : &log.error_output;
    *last += frame.payload;
    log.next_offset += std::ssize(frame.payload);
    frame = co_await operation.receive();
  }
  log.process = process_of(parse_reply(frame, wire::Reply::kJob).job());

  // Half a character waits for the next call, which may find the rest.
  if (log.process.state == api::ProcessState::kRunning) {
    const std::size_t unfinished = unfinished_utf8(*last);
    last->resize(last->size() - unfinished);
    log.next_offset -= static_cast<std::int64_t>(unfinished);
  }
  co_return log;
}

Task<> attach(InSandbox<api::Attachment> call, Fds& fds) {
  const Fds sink = take_descriptors(fds, 1);
  wire::Request request = job_request(call.arguments.process_id);
  wire::JobRequest::ReadLog& order = *request.mutable_job()->mutable_read_log();
  order.set_offset(call.arguments.offset);
  order.set_follow(call.arguments.follow);
  order.set_hang_up_on_close(call.arguments.hang_up_on_close);
  Operation operation = co_await Operation::begin(call.workplace.channel, request);

  const std::int64_t offset = co_await receive_start(operation, call.arguments.offset);
  const api::ProcessEvent first{.next_offset = offset, .dropped = offset - call.arguments.offset};
  co_await send_event(sink[0].get(), first);
  co_await relay_log(operation, offset, sink[0].get());
}

Task<api::InputPosition> write_input(InSandbox<api::InputOrder> call, Fds& fds) {
  const Fds source = take_descriptors(fds, 1);
  wire::Request request = job_request(call.arguments.process_id);
  wire::JobRequest::WriteInput& order = *request.mutable_job()->mutable_write_input();
  order.set_close(call.arguments.close);
  if (call.arguments.offset) {
    order.set_offset(*call.arguments.offset);
  }

  const wire::Reply reply = co_await upload(call.workplace.channel, request, source[0].get());
  co_return api::InputPosition{.next_offset =
                                   static_cast<std::int64_t>(reply.transferred().size())};
}

}  // namespace cloche::guest_client
