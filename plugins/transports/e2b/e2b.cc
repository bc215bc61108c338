// The `e2b` transport: E2B's API, so that programs written for its SDKs run on this node.
//
// One port serves both halves of it. control.h has the API for sandboxes. traffic.h has what E2B
// serves from inside each sandbox, and translates that to the guest's own operations.
#include "cloche/api/checkpoints.h"
#include "cloche/api/node.h"
#include "cloche/plugin.h"
#include "libs/http/listener.h"
#include "plugins/transports/e2b/control.h"
#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/site.h"
#include "plugins/transports/e2b/traffic.h"

namespace cloche::e2b {
namespace {

// Longer than any SDK keeps an idle connection, so that none sends on one that is closing.
constexpr auto kIdle = std::chrono::minutes(10);

http::ListenOptions listen_options(const api::Setup& setup, const Config& config) {
  const std::string section = "plugins." + setup.instance;
  if (!config.listen) {
    throw Error(Code::kUnsupported, concat("it is off until the config has ", section, ".listen"));
  }
  if (setup.private_node) {
    throw Error(Code::kUnsupported, "a private node opens no port");
  }
  return {.place = *config.listen,
          .config_dir = setup.config_dir,
          .tls = config.tls,
          .allow_remote_plaintext = config.allow_remote_plaintext,
          .section = section};
}

// Browsers and curl take every name under .localhost for this machine. With no domain at all, an
// SDK would use E2B's, and send a sandbox's token there.
std::string local_domain(const http::Listener& listener) {
  return listener.port() ? "localhost:" + *listener.port() : "localhost";
}

class E2bTransport : public Plugin {
 public:
  using Config = e2b::Config;
  static constexpr auto kNeeds =
      interfaces(api::sandboxes::kInterface, api::checkpoints::kInterface);

  E2bTransport(const api::Setup& setup, const Config& config)
      : listener_(listen_options(setup, config)),
        site_{.config = config,
              .domain = config.domain.value_or(local_domain(listener_)),
              .modules = read_file(Path(setup.support_dir) / "e2b.tar"),
              .watchers = Watchers(tasks())},
        server_(server_options(), tasks()) {}

  // It is announced only now, so that the node's own API stays the first of the endpoints.
  Task<> ready() override {
    const api::Endpoint endpoint{.protocol = "e2b", .url = listener_.url()};
    co_await call(api::node::kAnnounce, endpoint);

    tasks().spawn(listener_.serve(server_));
    log(CLOCHE_LOG_INFO, "serving E2B's API on ", listener_.url());
  }

 private:
  http::ServerOptions server_options() {
    return {.handle = [this](http::Exchange& exchange) { return handle(exchange); },
            .refuse = send_error,
            .max_connections = static_cast<std::size_t>(site_.config.max_connections),
            .idle = kIdle};
  }

  // The API is never served under a sandbox's name, where an app's scripts could reach it.
  Task<> handle(http::Exchange& exchange) {
    http::AccessLog access(exchange);
    const std::optional<Destination> destination = destination_of(exchange.request(), site_.domain);
    if (destination) {
      co_await serve_traffic(exchange, site_, *destination, access);
    } else {
      co_await serve_control(exchange, site_, access);
    }
  }

  http::Listener listener_;
  Site site_;
  http::Server server_;
};

}  // namespace
}  // namespace cloche::e2b

CLOCHE_PLUGIN(cloche::e2b::E2bTransport);
