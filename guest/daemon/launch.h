// Starts a command's first process.
#pragma once

#include <sys/types.h>

#include "api/guest.pb.h"
#include "guest/daemon/guest.h"

namespace cloche::guest {

// Our ends of its streams do not block.
struct Child {
  pid_t pid = 0;
  Fd input;  // Empty if the command has no stdin.
  Fd output;
  Fd errors;
};

// Throws for a bad user or folder. A program that cannot be run is the child's own failure: it
// says so on stderr and exits with 126 or 127, as a shell would.
Child launch(const wire::Exec& command, const Guest& guest);

}  // namespace cloche::guest
