// Named Unix sockets, and the addresses that people type. Every socket is non-blocking.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "cloche/fd.h"
#include "cloche/files.h"

namespace cloche {

// The path may be longer than a socket address can hold.
Fd listen_unix(const Path& path);
Fd connect_unix(const Path& path);

// Empty if nobody is waiting.
Fd accept_connection(int listener);

using Parts = std::array<std::string_view, 3>;

// One write of them all, which drops from `parts` what was taken. Returns as writev does. On a
// socket it raises no SIGPIPE.
ssize_t write_parts(int fd, Parts& parts);

// Sends `bytes` with a copy of `fd` attached. They must fit the socket's buffer.
void send_with_fd(int socket, std::string_view bytes, int fd);

// Reads one byte, and returns the descriptor attached to it. Empty if there is none.
Fd receive_fd(int socket);

struct HostPort {
  std::string host;  // An IPv6 address has no brackets here.
  std::string port;
};

// Reads "HOST:PORT" or "[IPV6]:PORT".
HostPort parse_host_port(std::string_view text);

}  // namespace cloche
