#include "guest/daemon/hang_ups.h"

#include <sys/socket.h>

#include <vector>

namespace cloche::guest {
namespace {

bool& must_peek_at() {
  static bool must = false;
  return must;
}

bool asks_for(const pollfd& event, unsigned flag) {
  return event.fd >= 0 && (static_cast<unsigned>(event.events) & flag) != 0;
}

ssize_t peek_at(const pollfd& event) {
  char byte = 0;
  return ::recv(event.fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
}

// A stream's end hides behind the bytes that have not been read.
int poll_by_peeking(std::span<pollfd> events, int timeout_ms) {
  std::vector<pollfd> widened(events.begin(), events.end());
  for (pollfd& event : widened) {
    if (asks_for(event, POLLRDHUP) && peek_at(event) <= 0) {
      event.events |= POLLIN;
    }
  }

  const int count = ::poll(widened.data(), widened.size(), timeout_ms);
  for (std::size_t index = 0; pollfd & event : events) {
    event.revents = widened[index++].revents;
    if (asks_for(event, POLLRDHUP) && (event.revents & POLLIN) != 0 && peek_at(event) == 0) {
      event.revents |= POLLRDHUP;
    }
    if (!asks_for(event, POLLIN)) {
      event.revents &= ~POLLIN;
    }
  }
  return count;
}

}  // namespace

void find_hang_ups_by_peeking() {
  must_peek_at() = true;
}

int poll_streams(std::span<pollfd> events, int timeout_ms) {
  return must_peek_at() ? poll_by_peeking(events, timeout_ms)
                        : ::poll(events.data(), events.size(), timeout_ms);
}

bool has_hung_up(short events) {
  return (events & (POLLRDHUP | POLLHUP | POLLERR)) != 0;
}

}  // namespace cloche::guest
