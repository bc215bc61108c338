#include "sdk/cli/link.h"

#include <sys/socket.h>
#include <unistd.h>

namespace cloche::cli {
namespace {

constexpr std::size_t kMaxUnsent = std::size_t{1} << 20;

}  // namespace

Link::Link(Upgraded connection) : WebSocket(Role::kClient), socket_(std::move(connection.socket)) {
  feed(connection.early);
}

bool Link::has_room() {
  return output().size() < kMaxUnsent;
}

pollfd Link::interest() {
  return {.fd = socket_.get(),
          .events = static_cast<short>(POLLIN | (output().empty() ? 0 : POLLOUT))};
}

void Link::exchange(const pollfd& state) {
  if (!output().empty()) {
    const ssize_t size = ::send(socket_.get(), output().data(), output().size(), MSG_NOSIGNAL);
    output().erase(0, std::max<ssize_t>(size, 0));
  }
  if ((state.revents & ~POLLOUT) == 0) {
    return;
  }

  const ssize_t size = ::read(socket_.get(), buffer_.data(), buffer_.size());
  if (size > 0) {
    feed({buffer_.data(), static_cast<std::size_t>(size)});
  } else if (size == 0 || errno != EAGAIN) {
    throw Error(Code::kUnreachable, "the connection to the node was lost");
  }
}

}  // namespace cloche::cli
