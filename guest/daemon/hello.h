// Makes a guest an individual. Every clone of a snapshot wakes with the same random state, clock
// and names, so this comes before any of a caller's code.
#pragma once

#include "api/guest.pb.h"
#include "guest/daemon/board.h"
#include "guest/daemon/guest.h"

namespace cloche::guest {

wire::Reply greet(const wire::Hello& hello, const Guest& guest, Board& board);

wire::Reply resume(const wire::Resume& order, const Guest& guest, Board& board);
wire::Reply welcome();

}  // namespace cloche::guest
