#include "plugins/transports/e2b/ports.h"

#include <array>

#include "cloche/api/ports.h"

namespace cloche::e2b {
namespace {

Task<bool> converse_once_connected(int socket, int started,
                                   const std::function<Task<>(int)>& converse) {
  std::array<char, 1> sign{};
  const bool connected = co_await read_exactly(started, sign);
  if (connected) {
    co_await converse(socket);
  }
  co_return connected;
}

}  // namespace

Task<bool> converse_with(const Box& box, std::int64_t port, std::function<Task<>(int)> converse) {
  Fds theirs;
  const Fd socket = open_channel(theirs);
  const Fd started = open_channel(theirs);

  // A failure shows as the end of one of the two.
  const api::Port place{.port = port};
  Task<> connection = quietly(discard(box.observe(api::ports::kConnect, place, std::move(theirs))));
  co_return co_await guarded(converse_once_connected(socket.get(), started.get(), converse),
                             std::move(connection));
}

}  // namespace cloche::e2b
