#include "libs/http/listener.h"

#include <sys/socket.h>
#include <unistd.h>

#include "libs/http/tcp.h"
#include "libs/net/identity.h"
#include "libs/net/stream.h"

namespace cloche::http {
namespace {

constexpr std::string_view kUnixScheme = "unix:";

// A socket that refuses connections was left by a node that is gone.
void remove_if_stale(const Path& socket) {
  try {
    connect_unix(socket);
  } catch (const Error& error) {
    if (error.os_error() == ECONNREFUSED && std::filesystem::is_socket(socket)) {
      ::unlink(socket.c_str());
    }
  }
}

Task<> decrypt(net::Stream& client, int plain) {
  StreamBuffer buffer;
  for (auto piece = co_await client.read(buffer); !piece.empty();
       piece = co_await client.read(buffer)) {
    co_await write_all(plain, piece);
  }
  ::shutdown(plain, SHUT_WR);
}

Task<> encrypt(int plain, net::Stream& client) {
  StreamBuffer buffer;
  for (auto piece = co_await buffer.read(plain); !piece.empty();
       piece = co_await buffer.read(plain)) {
    const bool taken = co_await client.write(piece);
    if (!taken) {
      throw_client_has_gone();
    }
  }
  co_await client.end_writing();
}

Task<> terminate_tls(std::shared_ptr<net::ServerIdentity> identity, Fd socket, Fd plain) {
  net::Stream client(std::move(socket));
  co_await within(kHandshakeLimit, "the client did not finish the handshake",
                  client.start_tls(identity->session()));
  co_await all_of(decrypt(client, plain.get()), encrypt(plain.get(), client));
}

}  // namespace

Listener::Listener(const ListenOptions& options) {
  if (options.place.starts_with(kUnixScheme)) {
    const Path path = options.config_dir / options.place.substr(kUnixScheme.size());
    remove_if_stale(path);
    socket_ = listen_unix(path);
    url_ = concat(kUnixScheme, path);
    return;
  }

  const HostPort address = parse_host_port(options.place);
  if (options.tls) {
    identity_ = std::make_shared<net::ServerIdentity>(options.config_dir / options.tls->cert_file,
                                                      options.config_dir / options.tls->key_file);
  } else if (!is_loopback(address.host) && !options.allow_remote_plaintext) {
    throw Error(Code::kInvalidArgument,
                concat(options.place, " is not a loopback address, and tokens would cross the ",
                       "network unencrypted; set ", options.section, ".tls, or to accept that, ",
                       options.section, ".allow_remote_plaintext"));
  }

  socket_ = listen_tcp(address);
  const HostPort bound = local_address(socket_.get());
  port_ = bound.port;
  url_ = concat(scheme(), "://", to_string(bound));
}

Task<> Listener::serve(Server& server) {
  return server.accept_from(std::move(socket_),
                            identity_ ? Front(std::bind_front(terminate_tls, identity_)) : nullptr);
}

}  // namespace cloche::http
