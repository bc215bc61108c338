#include "plugins/guest-client/exec.h"

#include <cmath>
#include <csignal>

#include "cloche/concurrency.h"
#include "cloche/stream.h"
#include "plugins/guest-client/clipped_text.h"
#include "plugins/guest-client/operation.h"

namespace cloche::guest_client {
namespace {

constexpr int kExitTimedOut = 124;
constexpr int kExitSignaled = 128;

// The guest enforces a timeout. This is how long after it we still believe that it will.
constexpr auto kTimeoutGrace = std::chrono::seconds(15);

wire::Request to_wire(const api::Command& command, bool streamed) {
  wire::Request request;
  wire::Exec& exec = *request.mutable_exec();
  for (const std::string& argument : command.argv) {
    exec.add_argv(argument);
  }
  for (const auto& [name, value] : command.env) {
    exec.add_env(concat(name, "=", value));
  }
  exec.set_shell_line(command.command.value_or(""));
  exec.set_cwd(command.cwd.value_or(""));
  exec.set_user(command.user.value_or(""));
  exec.set_timeout_ms(
      static_cast<std::uint64_t>(std::ceil(command.timeout_seconds.value_or(0) * 1000)));
  exec.set_has_stdin(streamed || command.input);
  return request;
}

api::CommandResult from_wire(const wire::Exit& exit) {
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

class Execution {
 public:
  Execution(api::GuestCommand request, Fds streams)
      : request_(std::move(request)), streams_(std::move(streams)) {}

  Task<api::CommandResult> run() {
    const double timeout = request_.command.timeout_seconds.value_or(0);
    Task<api::CommandResult> work =
        timeout > 0 ? guarded(converse(), give_up_after(seconds(timeout) + kTimeoutGrace))
                    : converse();
    co_return co_await work;
  }

 private:
  Task<api::CommandResult> converse() {
    const wire::Request request = to_wire(request_.command, !streams_.empty());
    Operation operation = co_await Operation::begin(request_.channel, request);

    Task<api::CommandResult> work = request.exec().has_stdin()
                                        ? guarded(collect(operation), feed(operation))
                                        : collect(operation);
    co_return co_await work;
  }

  Task<> feed(Operation& operation) {
    const std::string_view text =
        request_.command.input ? *request_.command.input : std::string_view();
    return streams_.empty() ? operation.send_data(text) : operation.send_stream(streams_[0].get());
  }

  Task<api::CommandResult> collect(Operation& operation) {
    while (true) {
      const Frame frame = co_await operation.receive();
      if (frame.kind == FrameKind::kData || frame.kind == FrameKind::kErrorOutput) {
        co_await deliver(frame);
        continue;
      }

      api::CommandResult result = from_wire(parse_reply(frame, wire::Reply::kExit).exit());
      result.output = output_.text();
      result.error_output = errors_.text();
      result.truncated = output_.is_clipped() || errors_.is_clipped();
      co_return result;
    }
  }

  Task<> deliver(Frame frame) {
    const bool is_output = frame.kind == FrameKind::kData;
    if (streams_.empty()) {
      (is_output ? output_ : errors_).append(frame.payload);
      co_return;
    }

    const Fd& sink = streams_[is_output ? 1 : 2];
    const Clock::time_point start = Clock::now();
    waiting_for_reader_ = true;
    const bool taken = co_await write_all(sink.get(), frame.payload);
    waiting_for_reader_ = false;
    spent_on_reader_ += Clock::now() - start;
    if (!taken) {
      throw Error(Code::kCancelled, "the reader of the output has gone");
    }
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

  api::GuestCommand request_;
  Fds streams_;
  ClippedText output_{kMaxBufferedOutput};
  ClippedText errors_{kMaxBufferedOutput};
  bool waiting_for_reader_ = false;
  Duration spent_on_reader_{};
};

}  // namespace

Task<api::CommandResult> run_command(api::GuestCommand request, Fds streams) {
  if (!streams.empty() && streams.size() != 3) {
    throw Error(Code::kInvalidArgument, "exec takes no descriptors, or three");
  }
  Execution execution(std::move(request), std::move(streams));
  co_return co_await execution.run();
}

}  // namespace cloche::guest_client
