#include "libs/http/tunnel.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "cloche/stream.h"
#include "libs/http/exchange.h"

namespace cloche::http {
namespace {

constexpr auto kLastWordsLimit = std::chrono::minutes(1);

bool has_unread_bytes(int socket) {
  int bytes = 0;
  return ::ioctl(socket, TIOCOUTQ, &bytes) == 0 && bytes > 0;
}

}  // namespace

Task<bool> copy_stream(int from, int to, std::string early) {
  StreamBuffer buffer;
  bool taken = co_await write_all(to, early);
  for (bool more = true; taken && more;) {
    const std::string_view piece = co_await buffer.read(from);
    taken = co_await write_all(to, piece);
    more = !piece.empty();
  }
  ::shutdown(to, SHUT_WR);
  co_return taken;
}

Task<> copy_from_client(int client, int to, std::string early) {
  co_await copy_stream(client, to, std::move(early));

  // A socket at its end is always readable, so all we can do is look again.
  for (pollfd state{.fd = client}; ::poll(&state, 1, 0) == 0;) {
    co_await sleep_for(kHeartbeat);
  }
  co_await see_client_off(to);
}

Task<> see_client_off(int to) {
  ::shutdown(to, SHUT_WR);
  const Clock::time_point limit = Clock::now() + kLastWordsLimit;
  for (bool last = false; !last;) {
    last = !has_unread_bytes(to) || Clock::now() >= limit;
    co_await sleep_for(kHeartbeat);
  }
  throw_client_has_gone();
}

}  // namespace cloche::http
