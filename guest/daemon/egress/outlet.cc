#include "guest/daemon/egress/outlet.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cloche/sockets.h"
#include "guest/daemon/egress/addresses.h"
#include "guest/daemon/egress/redirect.h"
#include "guest/daemon/port.h"

namespace cloche::guest {
namespace {

constexpr std::uint16_t kDnsPort = 53;

// Not its link in /etc, which update-ca-certificates would replace.
constexpr const char* kTrustFile = "/run/cloche/ca-certificates.crt";

Fd bound_socket(int type, std::uint32_t host, std::uint16_t port) {
  Fd socket(check(::socket(AF_INET, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "make a socket"));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {.s_addr = htonl(host)}};
  check(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
        "bind port ", port);
  return socket;
}

sockaddr_in own_address(const Fd& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return address;
}

Fd await_client(const HostStream& stream, const Fd& listener) {
  while (true) {
    std::array<pollfd, 2> events{
        {{.fd = stream.fd(), .events = POLLRDHUP}, {.fd = listener.get(), .events = POLLIN}}};
    poll_streams(events, -1);
    if (has_hung_up(events[0].revents)) {
      throw_host_has_gone();
    }
    if (Fd client = accept_connection(listener.get())) {
      return client;
    }
  }
}

// ALL_PROXY is left out, since some clients refuse to start if they lack SOCKS.
std::vector<std::string> egress_variables() {
  std::vector<std::string> variables;
  for (const char* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"}) {
    variables.push_back(concat(name, "=http://127.0.0.1:", kOutletPort));
  }

  std::array<char, 65> hostname{};
  ::gethostname(hostname.data(), hostname.size() - 1);
  for (const char* name : {"no_proxy", "NO_PROXY"}) {
    variables.push_back(concat(name, "=localhost,127.0.0.1,0.0.0.0,::1,", hostname.data()));
  }

  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT",
                           "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "AWS_CA_BUNDLE"}) {
    variables.push_back(concat(name, "=", kTrustFile));
  }
  return variables;
}

}  // namespace

void open_outlet(Guest& guest) {
  const int on = 1;
  guest.outlet = bound_socket(SOCK_STREAM, INADDR_LOOPBACK, kOutletPort);
  ::setsockopt(guest.outlet.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(guest.outlet.get(), IPPROTO_IP, IP_TRANSPARENT, &on, sizeof on);

  // A redirected connection takes the port that it was going to, and must share it with servers.
  ::setsockopt(guest.outlet.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  check(::listen(guest.outlet.get(), SOMAXCONN), "listen");

  if (install_redirect()) {
    guest.resolver = bound_socket(SOCK_DGRAM, kResolverAddress, kDnsPort);
  }
}

wire::Reply relay_outbound(HostStream& stream, const Guest& guest, const Names& names) {
  Fd client = await_client(stream, guest.outlet);

  wire::Event event;
  wire::Began& began = *event.mutable_began();
  const sockaddr_in target = own_address(client);
  if (const std::uint32_t address = ntohl(target.sin_addr.s_addr); address != INADDR_LOOPBACK) {
    began.set_host(names.name_at(address));
    began.set_port(ntohs(target.sin_port));
  }
  stream.report(event);
  return relay_socket(std::move(client), stream);
}

wire::Reply tell_name(const std::string& address, const Names& names) {
  wire::Reply reply;
  reply.set_name(names.name_at(ntohl(::inet_addr(address.c_str()))));
  return reply;
}

void add_egress_variables(wire::Request& request) {
  if (!request.has_exec() && !request.has_start_job()) {
    return;
  }

  wire::Exec& exec =
      *(request.has_exec() ? request.mutable_exec() : request.mutable_start_job()->mutable_exec());
  for (const std::string& variable : egress_variables()) {
    const std::string_view name = std::string_view(variable).substr(0, variable.find('=') + 1);
    if (std::ranges::none_of(exec.env(),
                             [name](const auto& one) { return one.starts_with(name); })) {
      exec.add_env(variable);
    }
  }
}

}  // namespace cloche::guest
