#include "cloche/client/streams.h"

#include <sys/socket.h>

#include "cloche/error.h"
#include "libs/crypto/crypto.h"
#include "sdk/cpp/patience.h"

namespace cloche {
namespace {

// Waits until `move` has moved some bytes, or has met the end, and returns how many.
template <class Move>
std::size_t when_ready(int socket, short event, const Patience& patience, Move move) {
  while (true) {
    pollfd state{.fd = socket, .events = event};
    patience.wait({&state, 1});
    if (const ssize_t size = move(); size >= 0) {
      return size;
    }
    if (errno != EAGAIN) {
      throw Error::os(errno, "use the stream to the sandbox", Code::kUnreachable);
    }
  }
}

}  // namespace

std::string Stream::read() {
  if (!connection_.early.empty()) {
    return std::exchange(connection_.early, {});
  }

  const int socket = connection_.socket.get();
  std::string bytes(kChunkSize, '\0');
  bytes.resize(when_ready(socket, POLLIN, Patience(options_),
                          [&] { return ::recv(socket, bytes.data(), bytes.size(), 0); }));
  return bytes;
}

void Stream::write(std::string_view bytes) {
  const int socket = connection_.socket.get();
  const Patience patience(options_);
  while (!bytes.empty()) {
    bytes.remove_prefix(when_ready(socket, POLLOUT, patience, [&] {
      return ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    }));
  }
}

void Stream::close_write() {  // NOLINT(readability-make-member-function-const): it ends the stream.
  ::shutdown(connection_.socket.get(), SHUT_WR);
}

void pour(int fd, const Sink& sink) {
  std::string buffer(kBulkChunkSize, '\0');
  while (const std::size_t size = read_blocking(fd, buffer)) {
    sink({buffer.data(), size});
  }
}

void deliver_output(const std::optional<std::string>& base64, const Sink& sink) {
  if (base64 && sink) {
    sink(from_base64(*base64));
  }
}

}  // namespace cloche
