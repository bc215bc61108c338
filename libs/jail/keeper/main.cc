// cloche-jail: the keeper of one jail. See libs/jail/protocol.h.
//
//   cloche-jail                         stdin holds the Spec, and stdout is the listening socket
//   cloche-jail run SPEC_JSON           runs a chore, and exits as that does
//   cloche-jail remove MEANS_JSON PATH  removes a tree in which a jail's users have made files
//   cloche-jail MEANS_JSON [FOLDER...]  only checks that these means work, for files in the folders
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "cloche/error.h"
#include "cloche/process.h"
#include "cloche/signals.h"
#include "libs/jail/keeper/confine.h"
#include "libs/jail/keeper/holds.h"
#include "libs/jail/keeper/lifeline.h"
#include "libs/jail/keeper/staging.h"
#include "libs/jail/protocol.h"

namespace cloche::jail {
namespace {

// The jail's processes. The destructor returns when none is left.
class Inmates {
 public:
  Inmates(const Spec& spec, const Cgroups& cgroups, const UserNamespace& users)
      : name_(Path(spec.argv.at(0)).filename()) {
    check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper");

    Pipe pipe = make_pipe();
    set_blocking(pipe.reader.get(), false);
    first_ = check(::fork(), "start the jail");
    if (first_ == 0) {
      confine_and_exec(spec, cgroups, users, pipe.writer.get());
    }

    output_ = std::move(pipe.reader);
    for (int index = 0; index < spec.descriptors; ++index) {
      ::close(STDERR_FILENO + 1 + index);
    }
  }

  Inmates(const Inmates&) = delete;
  Inmates& operator=(const Inmates&) = delete;

  ~Inmates() {
    ::kill(first_, SIGKILL);
    kill_descendants();
  }

  // Returns the cause once the jail has ended or is to end.
  std::string watch(Lifeline& lifeline, const Fd& signals) {
    while (true) {
      std::array<pollfd, 3> events{{lifeline.interest(),
                                    {.fd = signals.get(), .events = POLLIN},
                                    {.fd = output_.get(), .events = POLLIN}}};
      ::poll(events.data(), events.size(), -1);
      read_output();

      if (const int signal = take_signal(signals.get()); signal != 0 && signal != SIGCHLD) {
        return cause(concat("was ended by signal ", signal, " to its keeper"));
      }

      // Left unreaped, so that the pid stays ours to kill.
      if (siginfo_t end{};
          ::waitid(P_PID, first_, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid != 0) {
        return cause(describe(end));
      }
      if (events[0].revents != 0 && !lifeline.holds()) {
        return cause("was stopped");
      }
    }
  }

 private:
  static std::string describe(const siginfo_t& end) {
    // bwrap passes on a signal as 128+N.
    if (end.si_code == CLD_EXITED && end.si_status <= 128) {
      return concat("exited with status ", end.si_status);
    }
    return concat("was killed by signal ", end.si_status % 128);
  }

  void read_output() {
    static std::array<char, kChunkSize> buffer;  // Pages that go unused cost nothing.
    const ssize_t size = ::read(output_.get(), buffer.data(), buffer.size());
    if (size > 0) {
      append_to_tail(tail_, {buffer.data(), static_cast<std::size_t>(size)}, kOutputTail);
    } else if (size == 0) {
      output_.close();
    }
  }

  std::string cause(std::string_view ending) {
    read_output();
    return concat(name_, " ", ending,
                  trim(tail_).empty() ? "" : "; its last output: ", trim(tail_));
  }

  std::string name_;
  pid_t first_ = 0;
  Fd output_;
  std::string tail_;
};

std::string run_jail(const Spec& spec, Lifeline& lifeline) {
  const Fds locks = hold_cache_entries(spec.holds);
  const Fd signals = watch_signals({SIGCHLD, SIGHUP, SIGINT, SIGTERM});
  const UserNamespace users(spec.means);
  const Cgroups cgroups(spec);
  return Inmates(spec, cgroups, users).watch(lifeline, signals);
}

void keep() {
  check(::chdir("/"), "leave the node's folder");
  const auto spec = decode<Spec>(read_to_end(STDIN_FILENO));

  // The node learns that the jail has gone when its connection closes, so that comes last.
  Lifeline lifeline{Fd(STDOUT_FILENO)};
  std::string cause;
  try {
    cause = run_jail(spec, lifeline);
  } catch (const std::exception& error) {
    cause = error.what();
  }
  remove_tree(spec.folder);
  lifeline.report(cause);
}

int run_chore(const Spec& spec) {
  const UserNamespace users(spec.means);
  check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the chore to its node");
  const Cgroups cgroups(spec);
  const pid_t chore = check(::fork(), "start the jail");
  if (chore == 0) {
    confine_and_exec(spec, cgroups, users, STDERR_FILENO);
  }

  int status = 0;
  check(::waitpid(chore, &status, 0), "wait for the jail");
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void check_means(const Means& means, std::span<char*> folders) {
  const UserNamespace users(means);

  std::vector<Grant> grants;
  for (const char* folder : folders) {
    grants.push_back({.access = Access::kRead, .source = folder});
  }
  if (means.users == UserMapping::kRange && !grants.empty()) {
    stage(grants, users);
  }

  users.enter();
  check(::unshare(CLONE_NEWNS), "use a user namespace");
}

void remove_as_jail_root(const Means& means, const char* path) {
  if (means.users != UserMapping::kRange) {
    UserNamespace(means).enter();
  }

  // It copes with any depth, and follows no link.
  const std::vector<std::string> argv{find_program("rm").value_or("rm"), "-rf", "--one-file-system",
                                      "--", path};
  check(::execv(argv[0].c_str(), c_strings(argv).data()), "start rm");
}

}  // namespace
}  // namespace cloche::jail

int main(int argc, char** argv) {
  try {
    if (argc == 3 && argv[1] == std::string_view("run")) {
      return cloche::jail::run_chore(cloche::decode<cloche::jail::Spec>(argv[2]));
    }
    if (argc == 4 && argv[1] == std::string_view("remove")) {
      cloche::jail::remove_as_jail_root(cloche::decode<cloche::jail::Means>(argv[2]), argv[3]);
    } else if (argc > 1) {
      cloche::jail::check_means(cloche::decode<cloche::jail::Means>(argv[1]),
                                {argv + 2, argv + argc});
    } else {
      cloche::jail::keep();
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
