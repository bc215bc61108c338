#include "guest/daemon/exec.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "cloche/error.h"
#include "cloche/process.h"
#include "cloche/signals.h"

namespace cloche::guest {
namespace {

using Clock = std::chrono::steady_clock;

// Valid until the next call. Closes the pipe at its end.
std::string_view read_pipe(Fd& pipe) {
  static std::array<char, std::size_t{64} << 10> buffer;
  const ssize_t size = ::read(pipe.get(), buffer.data(), buffer.size());
  if (size == 0) {
    pipe.close();
  }
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::int64_t count_oom_kills(const Guest& guest) {
  std::array<char, 256> buffer{};
  const ssize_t size = ::pread(guest.oom_counter.get(), buffer.data(), buffer.size(), 0);
  const auto words =
      split({buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))}, " \n");
  const auto name = std::ranges::find(words, "oom_kill");
  return words.end() - name > 1 ? parse_integer(name[1]).value_or(0) : 0;
}

bool has_children() {
  pid_t pid = 0;
  while ((pid = ::waitpid(-1, nullptr, WNOHANG | __WALL)) > 0) {
  }
  return pid == 0;
}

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

  // Takes what the pipes hold now, and no more, since a background process may write for ever.
  void drain() {
    for (const auto& [pipe, kind] : outputs()) {
      int left = 0;
      ::ioctl(pipe->get(), FIONREAD, &left);
      while (left > 0) {
        const std::size_t size = relay_output(*pipe, kind);
        left = size == 0 ? 0 : left - static_cast<int>(size);
      }
    }
  }

 private:
  [[nodiscard]] std::array<std::pair<Fd*, FrameKind>, 2> outputs() const {
    return {{{&child_->output, FrameKind::kData}, {&child_->errors, FrameKind::kErrorOutput}}};
  }

  static int patience_ms(std::optional<Clock::time_point> deadline) {
    if (!deadline) {
      return -1;
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
    return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT32_MAX));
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
    ::poll(events.data(), events.size(), patience_ms(deadline));

    if ((events[2].revents & (POLLRDHUP | POLLHUP | POLLERR)) != 0) {
      throw_host_has_gone();
    }
    for (std::size_t index = 0; const auto& [pipe, kind] : outputs()) {
      if (events.at(index++).revents != 0) {
        relay_output(*pipe, kind);
      }
    }
    if (events[3].revents != 0) {
      reap();
    }

    // The last output can travel with the reply.
    if (stream_->has_unsent() && !status_) {
      stream_->try_flush();
    }
  }

  std::size_t relay_output(Fd& pipe, FrameKind kind) {
    const std::string_view bytes = read_pipe(pipe);
    if (!bytes.empty()) {
      stream_->queue(kind, bytes);
    }
    return bytes.size();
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

  void reap() {
    take_signal(child_signals_);
    int status = 0;
    for (pid_t pid = 0; !status_ && (pid = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
      if (pid == child_->pid) {
        status_ = status;
      }
    }
  }

  Child* child_;
  HostStream* stream_;
  int child_signals_;
  std::string_view input_;  // The rest of the last frame received.
  std::optional<int> status_;
};

void describe_end(wire::Exit& exit, int status, const Guest& guest,
                  std::int64_t earlier_oom_kills) {
  const bool signaled = WIFSIGNALED(status);
  exit.set_outcome(signaled ? wire::Exit::SIGNALED : wire::Exit::EXITED);
  exit.set_code(signaled ? WTERMSIG(status) : WEXITSTATUS(status));

  // A shell passes on the death of its child as 128+N.
  if (exit.code() == (signaled ? SIGKILL : 128 + SIGKILL) &&
      count_oom_kills(guest) > earlier_oom_kills) {
    exit.set_outcome(wire::Exit::OUT_OF_MEMORY);
  }
}

}  // namespace

void Background::outlive() {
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
    has_children();
  }
}

wire::Reply run_command(const wire::Exec& command, HostStream& stream, const Guest& guest,
                        int child_signals, std::optional<Background>& background) {
  const std::int64_t earlier_oom_kills = count_oom_kills(guest);
  const Clock::time_point start = Clock::now();
  std::optional<Clock::time_point> deadline;
  if (command.timeout_ms() != 0) {
    deadline = start + std::chrono::milliseconds(command.timeout_ms());
  }

  Child child = launch(command, guest);
  Relay relay(child, stream, child_signals);
  std::optional<int> status;
  try {
    status = relay.run(deadline);
  } catch (...) {
    kill_descendants();
    throw;
  }

  wire::Reply reply;
  wire::Exit& exit = *reply.mutable_exit();
  exit.set_duration_us(
      std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start).count());
  if (status) {
    describe_end(exit, *status, guest, earlier_oom_kills);
  } else {
    kill_descendants();
    exit.set_outcome(wire::Exit::TIMED_OUT);
  }

  relay.drain();
  if (has_children()) {
    background.emplace(std::move(child), child_signals);
  }
  return reply;
}

}  // namespace cloche::guest
