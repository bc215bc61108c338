#include "guest/daemon/jobs/supervisor.h"

#include <sys/wait.h>

#include <csignal>

#include "cloche/signals.h"
#include "cloche/sockets.h"
#include "guest/daemon/launch.h"
#include "guest/daemon/offspring.h"

namespace cloche::guest {
namespace {

constexpr std::size_t kShownCommandBytes = 1024;

std::string shown_command(const wire::StartJob& request) {
  const wire::Exec& exec = request.exec();
  std::string text = exec.has_shell_line() ? exec.shell_line() : shell_program();
  if (!exec.argv().empty()) {
    text = join(std::vector(exec.argv().begin(), exec.argv().end()), " ");
  }
  return text.substr(0, kShownCommandBytes);
}

std::string_view noun_for(wire::Job::Kind kind) {
  if (kind == wire::Job::SESSION) {
    return "session";
  }
  return kind == wire::Job::TERMINAL ? "terminal" : "process";
}

}  // namespace

void Supervisor::Client::answer(const wire::Reply& reply) {
  stream.queue(FrameKind::kMessage, reply.SerializeAsString());
  answered = true;
  wants_data = false;
}

void Supervisor::Interest::add(const Fd& fd, short events) {
  fds.push_back({.fd = fd.get(), .events = events});
}

void Supervisor::Interest::wake_at(std::optional<Clock::time_point> time) {
  if (time && (!deadline || *time < *deadline)) {
    deadline = time;
  }
}

Supervisor::Supervisor(const Errand& errand)
    : guest_(&errand.guest), child_signals_(errand.child_signals), stopwatch_(errand.guest) {}

wire::Reply Supervisor::adopt(Child child, const wire::StartJob& request) {
  child_ = std::move(child);
  deadline_ = deadline_in(request.exec().timeout_ms());

  const auto now = std::chrono::system_clock::now().time_since_epoch();
  job_.set_id(folder_.id());
  job_.set_kind(request.kind());
  job_.set_pid(child_.pid);
  job_.set_command(shown_command(request));
  job_.set_note(request.note());
  job_.set_started_unix_us(std::chrono::duration_cast<std::chrono::microseconds>(now).count());
  try {
    folder_.publish(job_);
  } catch (const Error&) {
    kill_offspring();
    throw;
  }

  reap();
  return reply_with(job_);
}

template <class Work>
void Supervisor::attend(Client& client, Work work) {
  try {
    work();
  } catch (const Error& error) {
    client.gone |= error.code() == Code::kCancelled;
    client.answer(failure_reply(error));
  }
}

void Supervisor::run() {
  while (!removed_ || !clients_.empty()) {
    wait();
    reap();
    if (deadline_ && Clock::now() >= *deadline_) {
      kill_offspring();
      end(std::nullopt);
      reap();
    }

    // Those who have gone come first, so that the next in line does not wait for them.
    clients_.remove_if([this](Client& client) {
      const bool over = client.gone || (client.answered && !client.stream.has_unsent());
      if (over) {
        on_leave(client);
      }
      return over;
    });
    if (removes_once_spent_ && job_.spent() && !removed_) {
      remove();
    }
    accept_clients();

    pump();
    for (Client& client : clients_) {
      attend(client, [&] {
        client.stream.try_flush();
        if (!client.answered) {
          advance(client);
        }
        client.stream.try_flush();
      });
    }
  }
}

void Supervisor::wait() {
  Interest interest{.deadline = deadline_};
  for (const Client& client : clients_) {
    const bool sending = client.stream.has_unsent();
    const int events = POLLRDHUP | (sending ? POLLOUT : 0) | (client.wants_data ? POLLIN : 0);
    interest.fds.push_back({.fd = client.stream.fd(), .events = static_cast<short>(events)});
    if (client.gone || (client.answered && !sending)) {
      interest.wake_at(Clock::now());
    }
  }
  interest.fds.push_back({.fd = child_signals_, .events = POLLIN});
  interest.fds.push_back({.fd = folder_.listener(), .events = POLLIN});
  add_interest(interest);

  poll_streams(interest.fds, patience_ms(interest.deadline));
  for (std::size_t index = 0; Client & client : clients_) {
    client.gone |= has_hung_up(interest.fds[index++].revents);
  }
}

void Supervisor::accept_clients() {
  while (const Fd worker = accept_connection(folder_.listener())) {
    std::optional<HostStream> stream = HostStream::take_over(worker.get());
    if (!stream) {
      if (job_.spent()) {
        remove();
      }
      continue;
    }

    Client& client = clients_.emplace_back(Client{.stream = std::move(*stream)});
    attend(client, [&] { receive(client); });
  }
}

void Supervisor::receive(Client& client) {
  client.request = client.stream.receive_request().job();
  if (removed_) {
    throw_no_such_job(job_.id());
  }

  switch (client.request.operation_case()) {
    case wire::JobRequest::kGet:
      client.answer(reply_with(job_));
      break;
    case wire::JobRequest::kSignal:
      signal(client.request.signal());
      client.answer(reply_with(job_));
      break;
    case wire::JobRequest::kRemove:
      remove();
      client.answer(done());
      break;
    default:
      begin(client);
  }
}

void Supervisor::signal(int number) {
  if (number == SIGKILL && !job_.spent()) {
    kill();
    return;
  }
  require_running();
  check(::kill(-child_.pid, number), "send signal ", number);
}

void Supervisor::kill() {
  reap();
  kill_offspring();
  if (!job_.has_exit()) {
    end(W_EXITCODE(0, SIGKILL));
  }
  reap();
}

void Supervisor::remove() {
  removed_ = true;
  kill();
  folder_.withdraw();
}

void Supervisor::hang_up() {
  remove_once_spent();
  if (job_.has_exit()) {
    return;
  }

  if (job_.kind() == wire::Job::TERMINAL) {
    // Closing the terminal has told its leader. A second signal can kill bash before it has told
    // its jobs.
    for (const pid_t pid : offspring_from(::getpid())) {
      if (pid != child_.pid && ::getpgid(pid) == child_.pid) {
        ::kill(pid, SIGHUP);
      }
    }
  } else {
    ::kill(-child_.pid, SIGHUP);
  }
  ::kill(-child_.pid, SIGCONT);
}

void Supervisor::reap() {
  take_signal(child_signals_);
  const Reaped reaped = reap_children(job_.has_exit() ? 0 : child_.pid);
  if (reaped.status) {
    end(reaped.status);
  }

  if (job_.has_exit() && !reaped.others_remain && !job_.spent()) {
    job_.set_spent(true);
    folder_.update(job_);
  }
}

void Supervisor::end(std::optional<int> status) {
  deadline_.reset();
  *job_.mutable_exit() = stopwatch_.stop(status);
  folder_.update(job_);
  on_end();
}

void Supervisor::require_running() const {
  if (job_.has_exit()) {
    throw Error(Code::kConflict, concat("the ", noun_for(job_.kind()), " ", job_.id(),
                                        " has ended; its record says how"));
  }
}

void Supervisor::refuse(std::string_view wanted) const {
  throw Error(Code::kInvalidArgument,
              concat(job_.id(), " is a ", noun_for(job_.kind()), ", and this is for ", wanted));
}

wire::Reply Supervisor::reply_with(const wire::Job& job) {
  wire::Reply reply;
  *reply.mutable_job() = job;
  return reply;
}

}  // namespace cloche::guest
