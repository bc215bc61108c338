// A worker is a process that serves one stream at a time, with plain blocking code. It is the
// subreaper of what it runs, which is how it finds every descendant of a command.
#pragma once

#include "guest/daemon/board.h"
#include "guest/daemon/guest.h"

namespace cloche::guest {

struct Post {
  const Guest* guest;
  Board* board;
  Board::Seat* seat;
  int bell;  // An eventfd that makes PID 1 look at the board.
  int child_signals;
};

[[noreturn]] void run_worker(const Post& post) noexcept;

}  // namespace cloche::guest
