// Waiting in a way that notices a host that has closed its stream.
#pragma once

#include <poll.h>

#include <span>

namespace cloche::guest {

// gVisor's Unix sockets never report POLLRDHUP. It holds for the processes that are forked later.
void find_hang_ups_by_peeking();

// As poll(), though it may wake with nothing to tell.
int poll_streams(std::span<pollfd> events, int timeout_ms);

// Whether that has said so of a stream.
bool has_hung_up(short events);

}  // namespace cloche::guest
