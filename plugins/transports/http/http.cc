// The `http` transport: the node's API for curl, the CLI and the SDKs.
#include <unistd.h>

#include "cloche/plugin.h"
#include "libs/http/server.h"
#include "libs/http/tcp.h"
#include "plugins/transports/http/config.schema.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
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

class HttpTransport : public Plugin {
 public:
  using Config = http_api::Config;
  static constexpr auto kNeeds = interfaces(api::sandboxes::kInterface);

  HttpTransport(const api::Setup& setup, const Config& config)
      : server_({.handle = dispatch,
                 .refuse = send_error,
                 .max_connections = static_cast<std::size_t>(config.max_connections),
                 .idle = seconds(config.idle_seconds)},
                tasks()) {
    if (config.listen.starts_with(kUnixScheme)) {
      listen_on_path(Path(setup.config_dir) / config.listen.substr(kUnixScheme.size()));
    } else {
      listen_on_port(config);
    }
  }

  Task<> start() override {
    const api::Endpoint endpoint{.protocol = "http", .url = url_};
    co_await call(api::node::kAnnounce, endpoint);
  }

  Task<> ready() override {
    tasks().spawn(server_.accept_from(std::move(listener_)));
    log(CLOCHE_LOG_INFO, "listening on ", url_);
    co_return;
  }

 private:
  void listen_on_path(const Path& path) {
    remove_if_stale(path);
    listener_ = listen_unix(path);
    url_ = concat(kUnixScheme, path);
  }

  void listen_on_port(const Config& config) {
    const HostPort address = parse_host_port(config.listen);
    if (!http::is_loopback(address.host) && !config.allow_remote_plaintext) {
      throw Error(Code::kInvalidArgument,
                  concat(config.listen,
                         " is not a loopback address, and tokens would cross the network "
                         "unencrypted; to accept that, set plugins.http.allow_remote_plaintext"));
    }
    listener_ = http::listen_tcp(address);
    url_ = "http://" + http::to_string(http::local_address(listener_.get()));
  }

  http::Server server_;
  Fd listener_;
  std::string url_;
};

}  // namespace
}  // namespace cloche::http_api

CLOCHE_PLUGIN(cloche::http_api::HttpTransport);
