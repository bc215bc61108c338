// ports/1, usage/1, git/1 and language-servers/1, in a real sandbox.
#include <sys/socket.h>

#include "cloche/api/git.h"
#include "cloche/api/language_servers.h"
#include "cloche/api/ports.h"
#include "cloche/api/usage.h"
#include "cloche/random.h"
#include "cloche/stream.h"
#include "contracts/suites.h"

namespace cloche::contracts {
namespace {

// It prints its port once it listens, and leaves a child to greet one caller.
constexpr const char* kGreeter = R"(python3 -c '
import os, socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], end="", flush=True)
os.fork() or server.accept()[0].sendall(b"hello")
')";

// What a method that joins a stream sends, when nothing is sent to it.
template <class Arguments, class Reply>
Task<std::string> listen_to(Trial& trial, SandboxMethod<Arguments, Reply> method,
                            Arguments arguments) {
  Fds theirs;
  Fd stream = open_channel(theirs);
  const Fd connected = open_channel(theirs);
  ::shutdown(stream.get(), SHUT_WR);

  std::string heard;
  co_await all_of(discard(trial.operate(method, std::move(arguments), std::move(theirs))),
                  collect(std::move(stream), heard));
  co_return heard;
}

Task<> joins_a_port(Trial& trial) {
  const std::string number = co_await trial.shell(kGreeter);
  const api::Port open{.port = parse_integer(number).value_or(0)};
  expect_text("the stream", co_await listen_to(trial, api::ports::kConnect, open), "hello");

  const api::Port closed{.port = 1};
  co_await expect_failure(Code::kNotFound, "a port where nothing listens",
                          listen_to(trial, api::ports::kConnect, closed));
}

Task<> counts_what_is_written(Trial& trial) {
  const api::Usage before = co_await trial.operate(api::usage::kGet, kNothing);
  co_await trial.shell("head -c 2000000 /dev/urandom >ballast && sync ballast");
  const api::Usage after = co_await trial.operate(api::usage::kGet, kNothing);
  expect(after.disk_bytes > before.disk_bytes && after.cpu_seconds >= before.cpu_seconds,
         "writing a file changed ", encode(before), " to ", encode(after));
}

Task<> commits_a_change(Trial& trial) {
  co_await trial.shell("git init -q repository && echo text >repository/file");
  const api::GitAdd everything{.path = "repository"};
  const api::GitStatus staged = co_await trial.operate(api::git::kAdd, everything);
  expect(staged.files.size() == 1 && staged.files[0].staged == api::GitChange::kAdded,
         "after `add` the status is ", encode(staged));

  const api::GitCommit commit{.path = everything.path,
                              .message = "--not an option",
                              .author_name = "Author",
                              .author_email = "author@example.com"};
  const api::GitStatus done = co_await trial.operate(api::git::kCommit, commit);
  expect(done.clean && done.commit, "after `commit` the status is ", encode(done));
  expect_text("the message", co_await trial.shell("git -C repository log --format=%s"),
              commit.message + "\n");
}

Task<> refuses_an_unknown_server(Trial& trial) {
  co_await trial.operate(api::language_servers::kList, kNothing);

  const api::LanguageServerOrder unknown{.name = random_name()};
  co_await expect_failure(Code::kNotFound, "`connect`",
                          listen_to(trial, api::language_servers::kConnect, unknown));
}

constexpr auto kPortsChecks =
    std::to_array<Check>({{"joins an open port, and refuses a closed one", joins_a_port}});

constexpr auto kUsageChecks =
    std::to_array<Check>({{"counts what is written", counts_what_is_written}});

constexpr auto kGitChecks =
    std::to_array<Check>({{"adds and commits, and takes no text as an option", commits_a_change}});

constexpr auto kLanguageServersChecks = std::to_array<Check>({
    {"lists its servers, and refuses an unknown one", refuses_an_unknown_server},
});

}  // namespace

constinit const Suite kPortsSuite{api::ports::kInterface, kPatientSeconds, kPortsChecks};
constinit const Suite kUsageSuite{api::usage::kInterface, kPatientSeconds, kUsageChecks};
constinit const Suite kGitSuite{api::git::kInterface, kPatientSeconds, kGitChecks};
constinit const Suite kLanguageServersSuite{api::language_servers::kInterface, kPatientSeconds,
                                            kLanguageServersChecks};

}  // namespace cloche::contracts
