#include "guest/daemon/launch.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "cloche/error.h"
#include "cloche/files.h"
#include "cloche/process.h"
#include "cloche/signals.h"
#include "guest/daemon/account.h"
#include "guest/daemon/offspring.h"

namespace cloche::guest {
namespace {

// The child shares our memory until it execs, which spares a copy of the page tables. So it may
// only make system calls, and it reports a failure by writing here.
struct Plan {
  const Guest* guest = nullptr;
  const Account* account = nullptr;
  const char* cwd = nullptr;
  std::array<int, 3> streams{};
  bool on_terminal = false;
  char* const* argv = nullptr;

  const char* failed_step = nullptr;
  int os_error = 0;
  bool exec_failed = false;
};

constexpr const char* kEnterFolder = "enter the working directory";

void step(Plan& plan, bool succeeded, const char* name) {
  if (!succeeded) {
    plan.failed_step = name;
    plan.os_error = errno;
    ::_exit(kExitCannotRun);
  }
}

// When memory runs out, the kernel is to take the workload and leave the daemon.
bool volunteer_for_oom_killer() {
  const int score = ::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  return ::write(score, "1000", 4) == 4;
}

void confine(Plan& plan) {
  const Guest& guest = *plan.guest;
  const Account& account = *plan.account;

  step(plan, ::setsid() >= 0, "start a session");
  step(plan, !plan.on_terminal || ::ioctl(plan.streams[0], TIOCSCTTY, 0) == 0, "take the terminal");
  step(plan, mark_as_offspring(), "mark the process");
  step(plan, volunteer_for_oom_killer(), "set the OOM score");
  step(plan, !guest.workload_cgroup || ::write(guest.workload_cgroup.get(), "0", 1) == 1,
       "join the cgroup");
  step(plan, !guest.data_limit || lower_limit(RLIMIT_DATA, *guest.data_limit) == 0, "limit memory");

  if (!account.is_root()) {
    step(plan, ::setgroups(account.groups.size(), account.groups.data()) == 0, "set the groups");
    step(plan, ::setgid(account.gid) == 0 && ::setuid(account.uid) == 0, "become the user");
  }

  // After setuid, which would otherwise refuse a user who is at the limit.
  step(plan, !guest.limits_tasks || lower_limit(RLIMIT_NPROC, kMaxWorkloadTasks) == 0,
       "limit processes");
}

[[noreturn]] void report_exec_failure(const char* program) {
  const bool missing = errno == ENOENT || errno == ENOTDIR;
  const char* cause = missing ? "command not found" : ::strerrordesc_np(errno);
  for (const char* text : {"cloche: ", program, ": ", cause, "\n"}) {
    // We wait for this child, so nobody is reading the pipe yet.
    constexpr std::size_t kFitsPipe = 1024;
    [[maybe_unused]] const ssize_t size =
        ::write(STDERR_FILENO, text, std::min(std::strlen(text), kFitsPipe));
  }
  ::_exit(missing ? kExitNotFound : kExitCannotRun);
}

int become_command(void* context) {
  Plan& plan = *static_cast<Plan*>(context);
  confine(plan);
  step(plan, ::chdir(plan.cwd) == 0, kEnterFolder);
  for (int target = 0; target < 3; ++target) {
    step(plan, ::dup2(plan.streams.at(target), target) >= 0, "connect the streams");
  }

  unblock_all_signals();

  ::execvp(plan.argv[0], plan.argv);
  plan.exec_failed = true;
  report_exec_failure(plan.argv[0]);
}

std::vector<std::string> arguments_of(const wire::Exec& command) {
  if (!command.argv().empty()) {
    return {command.argv().begin(), command.argv().end()};
  }
  if (command.has_shell_line()) {
    return {shell_program(), "-c", "--", command.shell_line()};
  }
  return {shell_program()};
}

std::vector<std::string> environment_of(const wire::Exec& command, const Account& account) {
  std::vector<std::string> env(command.env().begin(), command.env().end());
  const auto by_default = [&env](std::string_view prefix, std::string_view value) {
    if (std::ranges::none_of(env,
                             [prefix](const auto& entry) { return entry.starts_with(prefix); })) {
      env.push_back(concat(prefix, value));
    }
  };
  by_default("PATH=", kDefaultPath);
  by_default("HOME=", account.home);
  by_default("USER=", account.name);
  return env;
}

// Programs open /dev/stdout by name, which takes the right to the stream. Under gVisor, a pipe's
// owner cannot change.
void give_to(const Account& account, const Fd& stream) {
  if (!account.is_root()) {
    const int result = ::fchown(stream.get(), account.uid, account.gid);
    check(errno == EPERM ? 0 : result, "give a stream to the user");
  }
}

Pipe pipe_for(const Account& account) {
  Pipe pipe = make_pipe();
  give_to(account, pipe.reader);
  return pipe;
}

// The name is only for gVisor, since a workload may have mounted something else there.
Fd open_peer(const Fd& master) {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  if (Fd peer(::ioctl(master.get(), TIOCGPTPEER, kFlags)); peer) {
    return peer;
  }
  unsigned number = 0;
  check(::ioctl(master.get(), TIOCGPTN, &number), "open a terminal");
  return open_file(concat("/dev/pts/", number), kFlags);
}

pid_t spawn(const wire::Exec& command, Plan plan) {
  const std::vector<std::string> arguments = arguments_of(command);
  const std::vector<std::string> environment = environment_of(command, *plan.account);
  const std::vector<char*> argv = c_strings(arguments);
  std::vector<char*> env = c_strings(environment);
  plan.argv = argv.data();
  plan.cwd = command.cwd().empty() ? "/" : command.cwd().c_str();

  // execvp copies the arguments of a script onto the stack. Only touched pages cost anything.
  constexpr std::size_t kStackBytes = std::size_t{5} << 20;
  alignas(64) static std::array<char, kStackBytes> stack;

  // execvp searches the PATH of `environ`, and passes that on.
  char** const own_env = std::exchange(environ, env.data());
  const pid_t pid = ::clone(become_command, stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, &plan);
  environ = own_env;
  check(pid, "start a process");

  if (plan.failed_step != nullptr) {
    ::waitpid(pid, nullptr, 0);
    if (plan.failed_step == kEnterFolder) {
      throw Error::os(plan.os_error, concat(kEnterFolder, " ", quote(plan.cwd)),
                      Code::kInvalidArgument);
    }
    throw Error::os(plan.os_error, plan.failed_step);
  }

  // So that the caller's first look finds it ended.
  if (siginfo_t ending{}; plan.exec_failed) {
    ::waitid(P_PID, pid, &ending, WEXITED | WNOWAIT);
  }
  return pid;
}

}  // namespace

Child launch(const wire::Exec& command, const Guest& guest, const Fd& input_file) {
  const Account account = find_account(command.user());
  Pipe input = command.has_stdin() ? pipe_for(account) : Pipe();
  Pipe output = pipe_for(account);
  Pipe errors = pipe_for(account);
  for (const Fd* ours : {&input.writer, &output.reader, &errors.reader}) {
    if (*ours) {
      set_blocking(ours->get(), false);
    }
  }

  const Fd& fixed_input = input_file ? input_file : guest.null_device;
  const Plan plan{.guest = &guest,
                  .account = &account,
                  .streams = {input.reader ? input.reader.get() : fixed_input.get(),
                              output.writer.get(), errors.writer.get()}};
  return {.pid = spawn(command, plan),
          .input = std::move(input.writer),
          .output = std::move(output.reader),
          .errors = std::move(errors.reader)};
}

Child launch_in_terminal(const wire::Exec& command, const wire::WindowSize& size,
                         const Guest& guest) {
  const Account account = find_account(command.user());
  Fd master = open_file("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK);
  check(::unlockpt(master.get()), "open a terminal");
  const Fd slave = open_peer(master);
  Fd input(check(::fcntl(master.get(), F_DUPFD_CLOEXEC, 0), "open a terminal"));
  give_to(account, slave);
  resize_terminal(master, size);

  // So that a backspace erases a whole character.
  termios settings{};
  ::tcgetattr(slave.get(), &settings);
  settings.c_iflag |= IUTF8;
  ::tcsetattr(slave.get(), TCSANOW, &settings);

  const Plan plan{.guest = &guest,
                  .account = &account,
                  .streams = {slave.get(), slave.get(), slave.get()},
                  .on_terminal = true};
  return {.pid = spawn(command, plan), .input = std::move(input), .output = std::move(master)};
}

void resize_terminal(const Fd& master, const wire::WindowSize& size) {
  const winsize window{.ws_row = static_cast<std::uint16_t>(size.rows()),
                       .ws_col = static_cast<std::uint16_t>(size.columns())};
  check(::ioctl(master.get(), TIOCSWINSZ, &window), "resize the terminal");
}

const char* shell_program() {
  return ::access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh";
}

}  // namespace cloche::guest
