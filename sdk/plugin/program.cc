#include "cloche/program.h"

#include <array>

#include "cloche/concurrency.h"
#include "cloche/files.h"
#include "cloche/host.h"
#include "cloche/stream.h"

namespace cloche {
namespace {

constexpr std::size_t kComplaintSize = 1500;

Task<> log_progress(int fd) {
  std::string pending;
  std::array<char, 256> buffer{};
  while (const std::size_t size = co_await read_some(fd, buffer)) {
    pending.append(buffer.data(), size);
    for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos;) {
      if (end > 0) {
        log(CLOCHE_LOG_NOTICE, pending.substr(0, end));
      }
      pending.erase(0, end + 1);
    }
  }
}

Task<> keep_complaint(int fd, std::string& complaint) {
  complaint = co_await read_tail(fd, kComplaintSize);
}

}  // namespace

Task<std::unique_ptr<Process>> start_program(Program program) {
  std::unique_ptr<Process> process;
  const auto start = [&] { process = std::make_unique<Process>(program); };
  co_await blocking(start);
  co_return process;
}

Task<> run_program(std::vector<std::string> argv, int inherited) {
  return run_to_end({.argv = std::move(argv), .fds = {-1, -1, -1, inherited}});
}

Task<> run_to_end(Program program) {
  Pipe output = make_pipe();
  Pipe errors = make_pipe();
  set_blocking(output.reader.get(), false);
  set_blocking(errors.reader.get(), false);

  std::vector<int>& fds = program.fds;
  fds.resize(std::max<std::size_t>(fds.size(), 3), -1);
  fds[1] = fds[1] < 0 ? output.writer.get() : fds[1];
  fds[2] = fds[2] < 0 ? errors.writer.get() : fds[2];
  const std::unique_ptr<Process> process = co_await start_program(program);
  output.writer.close();
  errors.writer.close();

  std::string complaint;
  co_await all_of(log_progress(output.reader.get()), keep_complaint(errors.reader.get(), complaint),
                  readable(process->ended_fd()));

  if (const int status = process->wait(); status != 0) {
    throw Error(Code::kInternal, concat(Path(program.argv[0]).filename(), " failed with status ",
                                        status, ": ", trim(complaint)));
  }
}

}  // namespace cloche
