// What a tool tells its caller while it works. Text that comes faster than it is passed on is
// joined, and of a flood only the end goes out, so reporting never holds the work up.
#pragma once

#include <string>
#include <string_view>

#include "cloche/fd.h"
#include "cloche/wait.h"

namespace cloche::tools {

class Progress {
 public:
  // Without a socket, nobody listens.
  explicit Progress(Fd socket = Fd()) : socket_(std::move(socket)) {}

  void report(std::string_view text);

  // Run it beside the work, as a guard.
  Task<> pass_on();

  // Sends what is left, if there is room for it.
  void flush();

 private:
  Fd socket_;
  std::string pending_;
  std::string unsent_;
  Signal reported_;
};

}  // namespace cloche::tools
