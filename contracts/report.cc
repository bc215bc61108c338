#include "contracts/report.h"

#include <fcntl.h>
#include <unistd.h>

#include "cloche/error.h"

namespace cloche::contracts {

Report::Report() : output_(check(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "use stdout")) {}

void Report::begin(std::string interface, std::string promise, unsigned seconds) {
  current_ = {.interface = std::move(interface), .promise = std::move(promise)};
  print();
  ::alarm(seconds);
}

void Report::end(Verdict verdict, std::string detail) {
  ::alarm(0);
  current_.verdict = verdict;
  current_.detail = std::move(detail);
  print();
}

void Report::print() const {
  try {
    write_blocking(output_.get(), encode(current_) + "\n");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the reader has gone, so the node ends.
  }
}

}  // namespace cloche::contracts
