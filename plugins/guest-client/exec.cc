#include "plugins/guest-client/exec.h"

#include <csignal>

#include "cloche/clipped_text.h"
#include "cloche/concurrency.h"
#include "libs/validation/validation.h"
#include "plugins/guest-client/arguments.h"
#include "plugins/guest-client/operation.h"

namespace cloche::guest_client {
namespace {

constexpr int kExitTimedOut = 124;
constexpr int kExitSignaled = 128;

// The guest enforces a timeout. This is how long after it we still believe that it will.
constexpr auto kTimeoutGrace = std::chrono::seconds(15);

class Execution {
 public:
  // `streams` is empty, or stdin, stdout and stderr. `input` stands in for the first.
  Execution(api::Channel channel, wire::Request request, Fds streams, std::string input = "")
      : channel_(std::move(channel)),
        request_(std::move(request)),
        streams_(std::move(streams)),
        input_(std::move(input)) {}

  Task<api::CommandResult> run(double timeout) {
    return timeout > 0 ? guarded(converse(), give_up_after(seconds(timeout) + kTimeoutGrace))
                       : converse();
  }

  [[nodiscard]] bool ended_session() const { return ended_session_; }

 private:
  Task<api::CommandResult> converse() {
    Operation operation = co_await Operation::begin(channel_, request_);
    Task<api::CommandResult> work = request_.exec().has_stdin()
                                        ? guarded(collect(operation), feed(operation))
                                        : collect(operation);
    co_return co_await work;
  }

  Task<> feed(Operation& operation) {
    return streams_.empty() ? operation.send_data(input_)
                            : operation.send_stream(streams_[0].get());
  }

  Task<api::CommandResult> collect(Operation& operation) {
    while (true) {
      const Frame frame = co_await operation.receive();
      if (frame.kind == FrameKind::kData || frame.kind == FrameKind::kErrorOutput) {
        co_await pass_on(frame);
        continue;
      }

      const wire::Reply reply = parse_reply(frame, wire::Reply::kExit);
      ended_session_ = reply.exit().session_ended();

      api::CommandResult result = result_of(reply.exit());
      result.output = output_.text();
      result.error_output = errors_.text();
      result.truncated = output_.is_clipped() || errors_.is_clipped();
      co_return result;
    }
  }

  Task<> pass_on(Frame frame) {
    const bool is_output = frame.kind == FrameKind::kData;
    if (streams_.empty()) {
      (is_output ? output_ : errors_).append(frame.payload);
      co_return;
    }

    const Fd& sink = streams_[is_output ? 1 : 2];
    const Clock::time_point start = Clock::now();
    waiting_for_reader_ = true;
    co_await deliver(sink.get(), frame.payload);
    waiting_for_reader_ = false;
    spent_on_reader_ += Clock::now() - start;
  }

  // A caller who reads slowly holds up the result, and that time is not held against the guest.
  Task<> give_up_after(Duration limit) const {
    const Clock::time_point deadline = Clock::now() + limit;
    while (waiting_for_reader_ || Clock::now() < deadline + spent_on_reader_) {
      co_await sleep_for(
          std::max<Duration>(deadline + spent_on_reader_ - Clock::now(), std::chrono::seconds(1)));
    }
    throw Error(Code::kInternal,
                "the guest did not end the command at its timeout; delete the sandbox");
  }

  api::Channel channel_;
  wire::Request request_;
  Fds streams_;
  std::string input_;
  ClippedText output_{kMaxBufferedOutput};
  ClippedText errors_{kMaxBufferedOutput};
  bool waiting_for_reader_ = false;
  Duration spent_on_reader_{};
  bool ended_session_ = false;
};

}  // namespace

Task<api::CommandResult> exec(InSandbox<api::Command> call, Fds& streams) {
  api::Command& command = call.arguments;
  require_program(command);
  Fds taken = take_descriptors(streams, streams.empty() ? 0 : 3);

  wire::Request request;
  *request.mutable_exec() = exec_of(command, call.workplace);
  request.mutable_exec()->set_has_stdin(command.input || !taken.empty());

  Execution execution(call.workplace.channel, std::move(request), std::move(taken),
                      std::move(command.input).value_or(""));
  co_return co_await execution.run(command.timeout_seconds.value_or(0));
}

Task<api::SessionResult> exec_in_session(InSandbox<api::SessionCommand> call) {
  const api::SessionCommand& command = call.arguments;
  validate_text(command.command, kMaxOneArgumentBytes, "\"command\"");

  wire::Request request = job_request(command.process_id);
  request.mutable_job()->mutable_run()->set_script(command.command);
  request.mutable_job()->mutable_run()->set_timeout_ms(milliseconds_of(command.timeout_seconds));

  Execution execution(call.workplace.channel, std::move(request), Fds());
  api::CommandResult result = co_await execution.run(command.timeout_seconds);
  co_return api::SessionResult{.outcome = result.outcome,
                               .exit_code = result.exit_code,
                               .output = std::move(result.output),
                               .error_output = std::move(result.error_output),
                               .truncated = result.truncated,
                               .duration_ms = result.duration_ms,
                               .session_ended = execution.ended_session()};
}

api::CommandResult result_of(const wire::Exit& exit) {
  const auto ended = [&exit](api::Outcome outcome, std::int64_t code) {
    return api::CommandResult{.outcome = outcome,
                              .exit_code = code,
                              .duration_ms = static_cast<double>(exit.duration_us()) / 1000};
  };

  switch (exit.outcome()) {
    case wire::Exit::EXITED:
      return ended(api::Outcome::kExited, exit.code() % 256);
    case wire::Exit::SIGNALED:
      return ended(api::Outcome::kSignaled, kExitSignaled + exit.code() % kExitSignaled);
    case wire::Exit::TIMED_OUT:
      return ended(api::Outcome::kTimedOut, kExitTimedOut);
    case wire::Exit::OUT_OF_MEMORY:
      return ended(api::Outcome::kOutOfMemory, kExitSignaled + SIGKILL);
    default:
      throw Error(Code::kInternal, "the guest reported an unknown outcome");
  }
}

}  // namespace cloche::guest_client
