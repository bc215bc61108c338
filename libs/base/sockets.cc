#include "cloche/sockets.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "cloche/error.h"

namespace cloche {
namespace {

Fd unix_socket(const Path& path, decltype(::connect) attach, std::string_view verb) {
  sockaddr_un address{.sun_family = AF_UNIX};

  // An address holds 107 bytes, so reach a deep folder through a descriptor.
  Fd folder;
  std::string name = path;
  if (name.size() >= sizeof address.sun_path) {
    folder = open_file(path.parent_path(), O_PATH);
    name = Path(path_of(folder.get())) / path.filename();
  }
  name.copy(address.sun_path, sizeof address.sun_path - 1);

  Fd socket(check(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), verb, path));
  check(attach(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), verb, path);
  return socket;
}

}  // namespace

Fd listen_unix(const Path& path) {
  Fd socket = unix_socket(path, ::bind, "listen on ");
  check(::listen(socket.get(), SOMAXCONN), "listen on ", path);
  return socket;
}

Fd connect_unix(const Path& path) {
  return unix_socket(path, ::connect, "connect to ");
}

Fd accept_connection(int listener) {
  const int socket = ::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (socket < 0 && (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR)) {
    return {};
  }
  return Fd(check(socket, "accept a connection"));
}

ssize_t write_parts(int fd, Parts& parts) {
  std::array<iovec, std::tuple_size_v<Parts>> vector{};
  std::ranges::transform(parts, vector.begin(), [](std::string_view part) {
    return iovec{.iov_base = const_cast<char*>(part.data()), .iov_len = part.size()};
  });

  const msghdr message{.msg_iov = vector.data(), .msg_iovlen = vector.size()};
  ssize_t size = ::sendmsg(fd, &message, MSG_NOSIGNAL);
  if (size < 0 && errno == ENOTSOCK) {
    size = ::writev(fd, vector.data(), vector.size());
  }

  std::size_t written = std::max<ssize_t>(size, 0);
  for (std::string_view& part : parts) {
    const std::size_t taken = std::min(written, part.size());
    part.remove_prefix(taken);
    written -= taken;
  }
  return size;
}

void send_with_fd(int socket, std::string_view bytes, int fd) {
  std::string copy(bytes);
  iovec part{.iov_base = copy.data(), .iov_len = copy.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fd)> control{};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};

  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof fd);
  std::memcpy(CMSG_DATA(header), &fd, sizeof fd);

  check(::sendmsg(socket, &message, MSG_NOSIGNAL), "send a descriptor");
}

Fd receive_fd(int socket) {
  char byte = 0;
  int fd = -1;
  iovec part{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fd)> control{};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};

  if (::recvmsg(socket, &message, MSG_CMSG_CLOEXEC) == 1) {
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message);
        header != nullptr && header->cmsg_type == SCM_RIGHTS) {
      std::memcpy(&fd, CMSG_DATA(header), sizeof fd);
    }
  }
  return Fd(fd);
}

HostPort parse_host_port(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const std::string_view port = colon == std::string_view::npos ? "" : text.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }

  const auto number = parse_integer(port);
  if (host.empty() || !number || *number < 0 || *number > UINT16_MAX) {
    throw Error(Code::kInvalidArgument,
                concat(quote(text), " is not HOST:PORT, such as 127.0.0.1:7070"));
  }
  return {.host = std::string(host), .port = std::string(port)};
}

}  // namespace cloche
