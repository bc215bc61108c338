// Tells `cloche plugin check` how each check goes. A plugin can crash this process or block its
// loop, so a check is announced before it runs, and its deadline is an alarm that ends the process.
#pragma once

#include <unistd.h>

#include <string>

#include "cloche/fd.h"
#include "contracts/report.schema.h"

namespace cloche::contracts {

class Report {
 public:
  // It keeps stdout for itself, so make it before the node.
  Report();

  void begin(std::string interface, std::string promise, unsigned seconds);
  void end(Verdict verdict, std::string detail = "");

 private:
  void print() const;

  Fd output_;
  Finding current_;
};

// While one lives, the check that runs has no deadline.
class StoppedClock {
 public:
  StoppedClock() = default;
  StoppedClock(const StoppedClock&) = delete;
  StoppedClock& operator=(const StoppedClock&) = delete;
  ~StoppedClock() { ::alarm(seconds_left_); }

 private:
  unsigned seconds_left_ = ::alarm(0);
};

}  // namespace cloche::contracts
