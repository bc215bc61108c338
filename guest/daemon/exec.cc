#include "guest/daemon/exec.h"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "cloche/error.h"
#include "cloche/signals.h"
#include "guest/daemon/launch.h"
#include "guest/daemon/offspring.h"

namespace cloche::guest {
namespace {

// Moves bytes between the host and a command. It holds at most one chunk in each direction, so a
// slow reader slows the writer down.
class Relay {
 public:
  Relay(Child& child, HostStream& stream, int child_signals)
      : child_(&child), stream_(&stream), child_signals_(child_signals) {}

  // The first process's wait status, or nothing if the deadline came first.
  std::optional<int> run(std::optional<Clock::time_point> deadline) {
    while (!status_ && (!deadline || Clock::now() < *deadline)) {
      feed_input();
      relay_once(deadline);
    }
    return status_;
  }

  void drain() {
    for (const auto& [pipe, kind] : outputs()) {
      drain_pipe(*pipe, [this, kind](std::string_view bytes) { stream_->queue(kind, bytes); });
    }
  }

 private:
  [[nodiscard]] std::array<std::pair<Fd*, FrameKind>, 2> outputs() const {
    return {{{&child_->output, FrameKind::kData}, {&child_->errors, FrameKind::kErrorOutput}}};
  }

  void relay_once(std::optional<Clock::time_point> deadline) {
    const bool sending = stream_->has_unsent();
    const bool wants_input = child_->input && input_.empty();
    std::array<pollfd, 5> events{{
        {.fd = sending ? -1 : child_->output.get(), .events = POLLIN},
        {.fd = sending ? -1 : child_->errors.get(), .events = POLLIN},
        {.fd = stream_->fd(),
         .events =
             static_cast<short>(POLLRDHUP | (sending ? POLLOUT : 0) | (wants_input ? POLLIN : 0))},
        {.fd = child_signals_, .events = POLLIN},
        {.fd = input_.empty() ? -1 : child_->input.get(), .events = POLLOUT},
    }};
    poll_streams(events, patience_ms(deadline));

    if (has_hung_up(events[2].revents)) {
      throw_host_has_gone();
    }
    for (std::size_t index = 0; const auto& [pipe, kind] : outputs()) {
      if (events.at(index++).revents != 0) {
        relay_output(*pipe, kind);
      }
    }
    if (events[3].revents != 0) {
      take_signal(child_signals_);
      status_ = reap_children(child_->pid).status;
    }

    // The last output can travel with the reply.
    if (stream_->has_unsent() && !status_) {
      stream_->try_flush();
    }
  }

  void relay_output(Fd& pipe, FrameKind kind) {
    const std::string_view bytes = read_pipe(pipe);
    if (!bytes.empty()) {
      stream_->queue(kind, bytes);
    }
  }

  // Returns when the host has no more for now, or the pipe is full or closed.
  void feed_input() {
    constexpr int kChunksPerTurn = 16;
    for (int turn = 0; child_->input; ++turn) {
      if (input_.empty()) {
        const std::optional<Frame> frame = stream_->try_receive();
        if (!frame) {
          return;
        }
        if (frame->kind != FrameKind::kData) {
          child_->input.close();
          return;
        }
        input_ = frame->payload;
      }
      if (turn >= kChunksPerTurn && !input_.empty()) {
        return;
      }

      const ssize_t size = ::write(child_->input.get(), input_.data(), input_.size());
      if (size >= 0) {
        input_.remove_prefix(size);
      } else if (errno == EAGAIN) {
        return;
      } else {
        child_->input.close();
        input_ = {};
      }
    }
  }

  Child* child_;
  HostStream* stream_;
  int child_signals_;
  std::string_view input_;  // The rest of the last frame received.
  std::optional<int> status_;
};

// Processes that outlive their command, and still hold its stdout and stderr.
class Background : public Resident {
 public:
  Background(Child child, int child_signals)
      : child_(std::move(child)), child_signals_(child_signals) {}

  // Discards their output until they close it. Were we to close it, a write would kill them.
  void run() override {
    child_.input.close();
    while (child_.output || child_.errors) {
      std::array<pollfd, 3> events{{
          {.fd = child_.output.get(), .events = POLLIN},
          {.fd = child_.errors.get(), .events = POLLIN},
          {.fd = child_signals_, .events = POLLIN},
      }};
      ::poll(events.data(), events.size(), -1);

      read_pipe(child_.output);
      read_pipe(child_.errors);
      take_signal(child_signals_);
      reap_children();
    }
  }

 private:
  Child child_;
  int child_signals_;
};

}  // namespace

wire::Reply run_command(const wire::Exec& command, const Errand& errand) {
  const Stopwatch stopwatch(errand.guest);
  const std::optional<Clock::time_point> deadline = deadline_in(command.timeout_ms());

  Child child = launch(command, errand.guest);
  Relay relay(child, errand.stream, errand.child_signals);
  std::optional<int> status;
  try {
    status = relay.run(deadline);
  } catch (...) {
    kill_offspring();
    throw;
  }

  wire::Reply reply;
  *reply.mutable_exit() = stopwatch.stop(status);
  if (!status) {
    kill_offspring();
  }

  relay.drain();
  if (reap_children().others_remain) {
    errand.resident = std::make_unique<Background>(std::move(child), errand.child_signals);
  }
  return reply;
}

}  // namespace cloche::guest
