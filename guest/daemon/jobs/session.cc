// A shell that runs one command after another. Each command gets fresh pipes, so what an earlier
// one left in the background never shows up in its output.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "guest/daemon/account.h"
#include "guest/daemon/jobs/jobs.h"
#include "guest/daemon/jobs/shell_script.h"
#include "guest/daemon/jobs/supervisor.h"
#include "guest/daemon/launch.h"
#include "guest/daemon/offspring.h"

namespace cloche::guest {
namespace {

// Nothing says when a command that is being killed has started yet another process.
constexpr auto kKillInterval = std::chrono::milliseconds(50);

// A shell that has not come back to its prompt by then is killed.
constexpr auto kAbandonLimit = std::chrono::seconds(5);

constexpr std::size_t kReportTail = 4096;

class SessionSupervisor : public Supervisor {
 public:
  SessionSupervisor(const Errand& errand, Account account)
      : Supervisor(errand), account_(std::move(account)) {}

 private:
  struct Command {
    Client* client;  // Null once it has gone.
    Stopwatch stopwatch;
    std::set<pid_t> bystanders;  // What ran before it began.
    Fd output;
    Fd errors;
    std::optional<int> status;  // As the shell has reported it.

    std::optional<Clock::time_point> abandoned_at;
    Clock::time_point next_kill;
  };

  void begin(Client& client) override {
    if (!client.request.has_run()) {
      refuse("a process or a terminal");
    }
    client.deadline = deadline_in(client.request.run().timeout_ms());
  }

  void advance(Client& client) override {
    const bool late = client.deadline && Clock::now() >= *client.deadline;
    if (command_ && command_->client == &client) {
      if (late) {
        client.deadline.reset();
        abandon();
      }
      return;
    }

    require_running();
    if (late) {
      answer(client, Stopwatch(guest()).stop(std::nullopt));
    } else if (!command_) {
      start(client);
    }
  }

  void pump() override {
    append_to_tail(reports_, read_pipe(child().output), kReportTail);
    read_pipe(child().errors);
    std::erase_if(leftovers_, [](Fd& pipe) {
      read_pipe(pipe);
      return !pipe;
    });
    if (!command_) {
      return;
    }

    if (can_relay()) {
      relay(FrameKind::kData, read_pipe(command_->output));
      relay(FrameKind::kErrorOutput, read_pipe(command_->errors));
    }
    if (!command_->status) {
      command_->status = shell_script::find_report(reports_, number_);
    }

    if (command_->abandoned_at) {
      press_abandonment();
    } else if (command_->status) {
      finish(command_->stopwatch.stop(W_EXITCODE(*command_->status, 0)));
    }
  }

  void add_interest(Interest& interest) override {
    interest.add(child().output, POLLIN);
    interest.add(child().errors, POLLIN);
    for (const Fd& pipe : leftovers_) {
      interest.add(pipe, POLLIN);
    }
    for (const Client& client : clients()) {
      interest.wake_at(client.answered ? std::nullopt : client.deadline);
    }

    if (command_ && can_relay()) {
      interest.add(command_->output, POLLIN);
      interest.add(command_->errors, POLLIN);
    }
    if (command_ && command_->abandoned_at) {
      interest.wake_at(command_->next_kill);
    }
  }

  void on_end() override {
    if (!command_) {
      return;
    }
    wire::Exit exit = command_->stopwatch.stop(std::nullopt);
    if (!command_->abandoned_at) {
      exit.set_outcome(job().exit().outcome());
      exit.set_code(job().exit().code());
    }
    exit.set_session_ended(true);
    finish(exit);
  }

  void on_leave(Client& client) override {
    if (command_ && command_->client == &client) {
      command_->client = nullptr;
      abandon();
    }
  }

  void start(Client& client) {
    const Fd script = make_file(shell_script::kCommandFile, S_IFREG, O_WRONLY);
    write_blocking(script.get(), client.request.run().script() + "\n");

    std::vector<pid_t> running = offspring_from(::getpid());
    Command command{.client = &client,
                    .stopwatch = Stopwatch(guest()),
                    .bystanders = {running.begin(), running.end()},
                    .output = make_file(shell_script::kOutputFile, S_IFIFO, O_RDONLY),
                    .errors = make_file(shell_script::kErrorsFile, S_IFIFO, O_RDONLY)};

    // A pipe without a writer reads as ended, and the shell has yet to open these.
    for (const char* name : {shell_script::kOutputFile, shell_script::kErrorsFile}) {
      writers_.push_back(open_file(folder() / name, O_WRONLY | O_NONBLOCK));
    }
    command_.emplace(std::move(command));
    type(shell_script::run(folder(), ++number_));
  }

  [[nodiscard]] Fd make_file(const char* name, mode_t type, int flags) const {
    const Path path = folder() / name;
    ::unlink(path.c_str());
    check(::mknod(path.c_str(), type | 0600, 0), "make ", path);
    Fd file = open_file(path, flags | O_NONBLOCK);
    if (!account_.is_root()) {
      check(::fchown(file.get(), account_.uid, account_.gid), "give ", path, " to the user");
    }
    return file;
  }

  // If the shell is not reading, it has ended or will be made to.
  void type(std::string_view line) {
    [[maybe_unused]] const ssize_t size = ::write(child().input.get(), line.data(), line.size());
  }

  [[nodiscard]] bool can_relay() const {
    return command_->client == nullptr || !command_->client->stream.has_unsent();
  }

  void relay(FrameKind kind, std::string_view bytes) {
    if (command_->client != nullptr && !bytes.empty()) {
      command_->client->stream.queue(kind, bytes);
    }
  }

  void abandon() {
    if (!command_->abandoned_at) {
      command_->abandoned_at = command_->next_kill = Clock::now();
    }
  }

  void press_abandonment() {
    const bool due = Clock::now() >= command_->next_kill;
    if (!due && !command_->status) {
      return;
    }
    if (due && !command_->status) {
      ::kill(child().pid, shell_script::kAbandonSignal);
      type(shell_script::ask_for_report(number_));
    }
    if (due && command_->status) {
      ::kill(child().pid, SIGCHLD);  // Bash may miss one that comes as its `wait` is interrupted.
    }
    command_->next_kill = Clock::now() + kKillInterval;

    const bool any_left = kill_newcomers(::getpid());
    if (command_->status && !any_left) {
      finish(command_->stopwatch.stop(std::nullopt));
    } else if (Clock::now() >= *command_->abandoned_at + kAbandonLimit) {
      kill();
    }
  }

  // Spares the shell, and earlier commands' processes with their families. Returns whether there
  // were any others.
  bool kill_newcomers(pid_t parent) {
    bool found = false;
    for (const pid_t pid : offspring_under(parent)) {
      if (pid == child().pid) {
        found |= kill_newcomers(pid);
      } else if (!command_->bystanders.contains(pid)) {
        found = true;
        for (const pid_t member : offspring_from(pid)) {
          ::kill(member, SIGKILL);
        }
      }
    }
    return found;
  }

  void finish(const wire::Exit& exit) {
    writers_.clear();
    drain_pipe(command_->output, [this](auto bytes) { relay(FrameKind::kData, bytes); });
    drain_pipe(command_->errors, [this](auto bytes) { relay(FrameKind::kErrorOutput, bytes); });
    if (command_->client != nullptr) {
      answer(*command_->client, exit);
    }

    // Were we to close them, a write would kill whoever still has them.
    for (Fd* pipe : {&command_->output, &command_->errors}) {
      if (*pipe) {
        leftovers_.push_back(std::move(*pipe));
      }
    }
    ::unlink((folder() / shell_script::kCommandFile).c_str());
    command_.reset();
    reports_.clear();
  }

  static void answer(Client& client, const wire::Exit& exit) {
    wire::Reply reply;
    *reply.mutable_exit() = exit;
    client.answer(reply);
  }

  Account account_;
  std::optional<Command> command_;
  std::uint64_t number_ = 0;
  std::string reports_;
  Fds writers_;
  Fds leftovers_;
};

}  // namespace

wire::Reply start_session(const wire::StartJob& request, const Errand& errand) {
  wire::Exec shell = request.exec();
  shell.set_has_stdin(true);
  for (const std::string& argument : shell_script::arguments(shell_program())) {
    shell.add_argv(argument);
  }
  if (::access(shell_program(), X_OK) < 0) {
    throw Error(Code::kUnsupported, "a session needs /bin/bash or /bin/sh, and the image has none");
  }

  auto supervisor = std::make_unique<SessionSupervisor>(errand, find_account(shell.user()));
  wire::Reply reply = supervisor->adopt(launch(shell, errand.guest), request);
  errand.resident = std::move(supervisor);
  return reply;
}

}  // namespace cloche::guest
