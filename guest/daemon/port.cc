#include "guest/daemon/port.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace cloche::guest {
namespace {

// On loopback, only a server whose queue is full makes anyone wait.
constexpr timeval kDialPatience{.tv_sec = 30};

template <class Address>
Fd try_dial(int family, const Address& address) {
  Fd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kDialPatience, sizeof kDialPatience);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return socket;
  }
  if (errno == EINPROGRESS) {
    throw Error(Code::kNoCapacity, "the server on that port is not taking connections");
  }
  return {};
}

// A server told to listen on "localhost" may have taken either address.
Fd dial_port(std::uint16_t port) {
  Fd socket = try_dial(AF_INET, sockaddr_in{.sin_family = AF_INET,
                                            .sin_port = htons(port),
                                            .sin_addr = {.s_addr = htonl(INADDR_LOOPBACK)}});
  if (!socket) {
    socket = try_dial(AF_INET6, sockaddr_in6{.sin6_family = AF_INET6,
                                             .sin6_port = htons(port),
                                             .sin6_addr = in6addr_loopback});
  }
  if (!socket) {
    throw Error(Code::kNotFound, concat("nothing in the sandbox is listening on port ", port));
  }
  set_blocking(socket.get(), false);
  return socket;
}

// It holds at most one chunk in each direction, so a slow reader slows the writer down.
class PortRelay {
 public:
  PortRelay(Fd server, HostStream& stream) : server_(std::move(server)), stream_(&stream) {}

  void run() {
    while (server_sends_ || host_sends_) {
      const bool moved_in = move_inward();
      const bool moved_out = move_outward();
      if (!moved_in && !moved_out) {
        wait();
      }
    }
  }

 private:
  // Each returns whether it got anywhere.
  bool move_inward() {
    if (input_.empty()) {
      const std::optional<Frame> frame = host_sends_ ? stream_->try_receive() : std::nullopt;
      if (!frame) {
        return false;
      }
      if (frame->kind == FrameKind::kEnd) {
        ::shutdown(server_.get(), SHUT_WR);
        host_sends_ = false;
        return true;
      }
      input_ = frame->payload;
    }

    const ssize_t size = ::send(server_.get(), input_.data(), input_.size(), MSG_NOSIGNAL);
    if (size < 0 && errno == EAGAIN) {
      return false;
    }
    host_sends_ = size >= 0;
    input_.remove_prefix(size < 0 ? input_.size() : size);
    return true;
  }

  bool move_outward() {
    stream_->try_flush();
    if (!server_sends_ || stream_->has_unsent()) {
      return false;
    }

    const ssize_t size = ::read(server_.get(), buffer_.data(), buffer_.size());
    if (size < 0 && errno == EAGAIN) {
      return false;
    }
    server_sends_ = size > 0;
    stream_->queue(server_sends_ ? FrameKind::kData : FrameKind::kEnd,
                   std::string_view(buffer_).substr(0, std::max<ssize_t>(size, 0)));
    return true;
  }

  void wait() {
    const bool sending = stream_->has_unsent();
    const int of_host =
        POLLRDHUP | (sending ? POLLOUT : 0) | (host_sends_ && input_.empty() ? POLLIN : 0);
    const int of_server = (server_sends_ && !sending ? POLLIN : 0) | (input_.empty() ? 0 : POLLOUT);

    std::array<pollfd, 2> events{{
        {.fd = stream_->fd(), .events = static_cast<short>(of_host)},
        {.fd = of_server == 0 ? -1 : server_.get(), .events = static_cast<short>(of_server)},
    }};
    poll_streams(events, -1);
    if (has_hung_up(events[0].revents)) {
      throw_host_has_gone();
    }
  }

  Fd server_;
  HostStream* stream_;
  std::string buffer_ = std::string(kChunkSize, '\0');
  std::string_view input_;  // The rest of the last frame received.
  bool server_sends_ = true;
  bool host_sends_ = true;
};

}  // namespace

wire::Reply relay_port(const wire::Connect& request, HostStream& stream) {
  Fd server = dial_port(static_cast<std::uint16_t>(request.port()));
  stream.queue_began();
  return relay_socket(std::move(server), stream);
}

wire::Reply relay_socket(Fd socket, HostStream& stream) {
  PortRelay(std::move(socket), stream).run();
  return done();
}

}  // namespace cloche::guest
