// A client of QEMU's control protocol, for one command at a time.
#pragma once

#include <string>

#include "cloche/fd.h"
#include "cloche/task.h"

namespace cloche::microvm {

class Qmp {
 public:
  explicit Qmp(Fd socket) : socket_(std::move(socket)) {}

  // Sends `fd` along, if there is one, and waits for the answer. Throws if QEMU refuses.
  Task<> execute(const char* command, int fd = -1);

  Task<> until_migrated();

 private:
  // True for the answer to a command.
  Task<bool> read_message();

  Fd socket_;
  std::string unread_;
  bool migrated_ = false;
};

}  // namespace cloche::microvm
