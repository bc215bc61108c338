#include "sdk/cli/streams.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "sdk/cli/output.h"

namespace cloche::cli {

// A job in the background would be stopped for reading its terminal, and nohup gives a stdin that
// cannot be read.
int own_input() {
  const bool in_background =
      ::isatty(STDIN_FILENO) == 1 && ::tcgetpgrp(STDIN_FILENO) != ::getpgrp();
  const bool unreadable = (::fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY;
  return in_background || unreadable ? -1 : STDIN_FILENO;
}

void write_output(std::string_view bytes) {
  write_blocking(STDOUT_FILENO, bytes);
}

void write_error_output(std::string_view bytes) {
  write_blocking(STDERR_FILENO, bytes);
}

int exit_code_for(api::Outcome outcome, std::int64_t exit_code) {
  if (outcome == api::Outcome::kOutOfMemory) {
    complain("the command ran out of memory; give the sandbox more with --memory");
  } else if (outcome == api::Outcome::kTimedOut) {
    complain("the command timed out");
  }
  return static_cast<int>(exit_code);
}

int while_output_is_read(const std::function<int()>& work) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return work();
  } catch (const Error& error) {
    if (error.os_error() == EPIPE) {
      return 128 + SIGPIPE;
    }
    if (error.os_error() == ENOSPC) {
      throw Error::os(ENOSPC, "write the command's output");
    }
    throw;
  }
}

int run_attached(Client& client, const std::string& id, const api::Command& command) {
  const CommandStreams streams{
      .input = own_input(), .on_output = write_output, .on_error_output = write_error_output};
  return while_output_is_read([&] {
    const api::CommandResult result = client.exec(id, command, streams);
    return exit_code_for(result.outcome, result.exit_code);
  });
}

}  // namespace cloche::cli
