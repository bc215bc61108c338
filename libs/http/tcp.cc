#include "libs/http/tcp.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "cloche/error.h"

namespace cloche::http {
namespace {

void switch_on(int socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket, level, option, &on, sizeof on);
}

// On a quiet stream nothing else shows that the peer has gone, and the usual wait is two hours.
void probe_when_quiet(int socket) {
  constexpr int kSeconds = 30;
  switch_on(socket, SOL_SOCKET, SO_KEEPALIVE);
  ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &kSeconds, sizeof kSeconds);
  ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &kSeconds, sizeof kSeconds);
}

// `attach` returns whether it worked. Accepted sockets inherit the options.
template <class Attach>
Fd first_that_works(const HostPort& address, std::string_view verb, Attach attach) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          ::getaddrinfo(address.host.c_str(), address.port.c_str(), &wanted, &found)) {
    throw Error(Code::kInvalidArgument,
                concat("cannot resolve ", quote(address.host), ": ", ::gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);

  int error = 0;
  for (const addrinfo* next = found; next != nullptr; next = next->ai_next) {
    Fd socket(::socket(next->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (socket && attach(socket.get(), *next)) {
      tune_tcp(socket.get());
      set_blocking(socket.get(), false);
      return socket;
    }
    error = errno;
  }
  throw Error::os(error, concat(verb, to_string(address)));
}

}  // namespace

void tune_tcp(int socket) {
  switch_on(socket, IPPROTO_TCP, TCP_NODELAY);
  probe_when_quiet(socket);
}

Fd listen_tcp(const HostPort& address) {
  return first_that_works(address, "listen on ", [](int socket, const addrinfo& place) {
    switch_on(socket, SOL_SOCKET, SO_REUSEADDR);
    return ::bind(socket, place.ai_addr, place.ai_addrlen) == 0 && ::listen(socket, SOMAXCONN) == 0;
  });
}

Fd connect_tcp(const HostPort& address, const std::function<bool(int)>& await_writable) {
  return first_that_works(address, "connect to ", [&](int socket, const addrinfo& place) {
    set_blocking(socket, !await_writable);
    if (::connect(socket, place.ai_addr, place.ai_addrlen) == 0) {
      return true;
    }
    if (errno != EINPROGRESS) {
      return false;
    }

    int error = ETIMEDOUT;
    if (socklen_t size = sizeof error; await_writable(socket)) {
      ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
    }
    errno = error;
    return error == 0;
  });
}

HostPort local_address(int socket) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  check(::getsockname(socket, address, &size), "read a socket's address");

  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {.host = host.data(), .port = port.data()};
}

bool is_loopback(std::string_view host) {
  in_addr v4{};
  if (::inet_pton(AF_INET, std::string(host).c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> 24U == IN_LOOPBACKNET;
  }
  return host == "::1" || host == "localhost";
}

std::string to_string(const HostPort& address) {
  const bool is_v6 = address.host.find(':') != std::string::npos;
  return concat(is_v6 ? concat("[", address.host, "]") : address.host, ":", address.port);
}

}  // namespace cloche::http
