// `cloche port` and `create_preview`: reaching servers in a sandbox.
#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <thread>

#include "cloche/sockets.h"
#include "libs/http/tcp.h"
#include "libs/net/host_name.h"
#include "sdk/cli/commands.h"
#include "sdk/cli/values.h"

namespace cloche::cli {
namespace {

constexpr int kLookIntervalMs = 1000;

void require_running(const api::Sandbox& sandbox) {
  if (sandbox.state != api::SandboxState::kRunning) {
    throw Error(Code::kConflict,
                concat("the sandbox ", sandbox.id, " is ", name_of(sandbox.state)));
  }
}

// Copies to the end of `from`, and passes that on. If either breaks, it stops both ways.
void copy_stream(int from, int to, std::string_view early = "") {
  try {
    write_blocking(to, early);
    pour(from, [to](std::string_view piece) { write_blocking(to, piece); });
    ::shutdown(to, SHUT_WR);
  } catch (const Error&) {
    ::shutdown(from, SHUT_RDWR);
    ::shutdown(to, SHUT_RDWR);
  }
}

std::int64_t parse_port(std::string_view text, std::int64_t least) {
  const std::int64_t port = parse_integer(text).value_or(-1);
  if (port < least || port > net::kLastPort) {
    throw Error(Code::kInvalidArgument, concat("a port is a number from ", least, " to ",
                                               net::kLastPort, ", not ", quote(text)));
  }
  return port;
}

struct Port {
  void declare(Syntax& syntax) {
    syntax.sandbox(id);
    syntax.argument("PORT", &ports, "The sandbox's port, or LOCAL:PORT; a LOCAL of 0 is any");
    syntax.option("--bind", &host, "HOST", "The address to listen on; 127.0.0.1 by default");
    syntax.footer(
        "It prints the local address, and runs until it is interrupted or the sandbox ends.");
  }

  [[nodiscard]] int run() const {
    const std::size_t colon = ports.find(':');
    const api::Port port{.port = parse_port(ports.substr(colon + 1), 1)};
    const std::int64_t local = parse_port(ports.substr(0, colon), 0);

    Client client = connect();
    require_running(client.get(id));
    const Fd listener = http::listen_tcp({.host = host, .port = concat(local)});
    if (!http::is_loopback(host)) {
      complain("whoever can reach this address can reach the port, with no token");
    }
    print_line(http::to_string(http::local_address(listener.get())));

    std::signal(SIGPIPE, SIG_IGN);
    for (pollfd arrival{.fd = listener.get(), .events = POLLIN};;) {
      if (::poll(&arrival, 1, kLookIntervalMs) == 0) {
        look_after(client);
      }
      if (Fd socket = accept_connection(listener.get())) {
        std::thread(relay, std::move(socket), client.address(), id, port).detach();
      }
    }
  }

  // A node that is restarting will be back, and the sandbox with it.
  void look_after(Client& client) const {
    try {
      require_running(client.get(id));
    } catch (const Error& error) {
      if (error.code() != Code::kUnreachable) {
        throw;
      }
    }
  }

  static void relay(const Fd& socket, const NodeAddress& node, const std::string& id,
                    api::Port port) {
    try {
      const Upgraded server = Client(node).upgrade(id, routes::kConnectPort, port, Protocol::kTcp);
      const std::jthread inward([&] { copy_stream(socket.get(), server.socket.get()); });
      copy_stream(server.socket.get(), socket.get(), server.early);
    } catch (const std::exception& error) {
      complain(error.what());
    }
  }

  std::string id;
  std::string ports;
  std::string host = "127.0.0.1";
};

struct Preview {
  void declare(Syntax& syntax) {
    syntax.sandbox(id);
    syntax.argument("PORT", &spec.port, "The sandbox's port");
    syntax.option("--ttl", &ttl, "SECONDS", "How long the URL works; an hour by default");
    syntax.json(json);
  }

  int run() {
    spec.ttl_seconds = if_given(ttl, parse_seconds, "--ttl").value_or(spec.ttl_seconds);
    const api::Preview preview = connect().create_preview(id, spec);
    print_line(json ? encode(preview) : preview.url);
    return 0;
  }

  std::string id;
  api::PreviewSpec spec;
  std::optional<std::string> ttl;
  bool json = false;
};

}  // namespace

void add_port_commands(Syntax& root) {
  root.add<Port>("port", "Listen here, and pass connections to a sandbox's port");
  root.add<Preview>("preview", "Print an expiring URL for a sandbox's web server");
}

}  // namespace cloche::cli
