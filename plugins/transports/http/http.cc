// The `http` transport: the node's API for curl, the CLI and the SDKs, and its previews.
#include <unistd.h>

#include "cloche/plugin.h"
#include "libs/http/server.h"
#include "libs/http/tcp.h"
#include "libs/validation/validation.h"
#include "plugins/transports/http/config.schema.h"
#include "plugins/transports/http/preview.h"
#include "plugins/transports/http/router.h"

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

Fd listen_on_port(const std::string& place, const Config& config) {
  const HostPort address = parse_host_port(place);
  if (!http::is_loopback(address.host) && !config.allow_remote_plaintext) {
    throw Error(Code::kInvalidArgument,
                concat(place,
                       " is not a loopback address, and tokens would cross the network "
                       "unencrypted; to accept that, set plugins.http.allow_remote_plaintext"));
  }
  return http::listen_tcp(address);
}

// Browsers and curl take every name under .localhost for this machine.
std::string local_preview_url(const Fd& listener) {
  return concat("http://{}.localhost:", http::local_address(listener.get()).port, "/");
}

std::string checked_preview_url(const std::string& url) {
  const bool shaped = url.starts_with("http://{}.") || url.starts_with("https://{}.");
  if (!shaped || url.find('/', url.find('{')) < url.size() - 1) {
    throw Error(
        Code::kInvalidArgument,
        concat("preview_url must be like https://{}.previews.example.com, not ", quote(url)));
  }
  return url.ends_with('/') ? url : url + "/";
}

class HttpTransport : public Plugin {
 public:
  using Config = http_api::Config;
  static constexpr auto kNeeds = interfaces(api::sandboxes::kInterface);

  HttpTransport(const api::Setup& setup, const Config& config)
      : site_{.openapi = read_file(Path(setup.support_dir) / "openapi.json"),
              .mounts = config.mounts},
        previews_apart_(config.preview_listen.has_value()),
        server_(options(config, [this](auto& exchange) { return handle(exchange); }), tasks()),
        preview_server_(
            options(config, [this](auto& exchange) { return serve_preview(exchange, site_); }),
            tasks()) {
    validate_mounts(site_.mounts);
    if (config.listen.starts_with(kUnixScheme)) {
      const Path path = Path(setup.config_dir) / config.listen.substr(kUnixScheme.size());
      remove_if_stale(path);
      listener_ = listen_unix(path);
      url_ = concat(kUnixScheme, path);
    } else {
      listener_ = listen_on_port(config.listen, config);
      url_ = "http://" + http::to_string(http::local_address(listener_.get()));
      site_.preview_url = local_preview_url(listener_);
    }

    if (config.preview_listen) {
      preview_listener_ = listen_on_port(*config.preview_listen, config);
      site_.preview_url = local_preview_url(preview_listener_);
    }
    if (config.preview_url) {
      site_.preview_url = checked_preview_url(*config.preview_url);
    }
  }

  Task<> start() override {
    const api::Endpoint endpoint{.protocol = "http", .url = url_};
    co_await call(api::node::kAnnounce, endpoint);
  }

  Task<> ready() override {
    tasks().spawn(server_.accept_from(std::move(listener_)));
    if (previews_apart_) {
      tasks().spawn(preview_server_.accept_from(std::move(preview_listener_)));
    }
    log(CLOCHE_LOG_INFO, "listening on ", url_);
    co_return;
  }

 private:
  static http::ServerOptions options(const Config& config,
                                     std::function<Task<>(http::Exchange&)> handle) {
    return {.handle = std::move(handle),
            .refuse = send_error,
            .max_connections = static_cast<std::size_t>(config.max_connections),
            .idle = seconds(config.idle_seconds)};
  }

  // The API is never served under a preview's name, where an app's scripts could reach it.
  Task<> handle(http::Exchange& exchange) {
    if (!ticket_in(exchange.request())) {
      return dispatch(exchange, site_);
    }
    if (previews_apart_) {
      throw Error(Code::kNotFound, "this node serves previews on another port");
    }
    return serve_preview(exchange, site_);
  }

  Site site_;
  bool previews_apart_;
  http::Server server_;
  http::Server preview_server_;
  Fd listener_;
  Fd preview_listener_;
  std::string url_;
};

}  // namespace
}  // namespace cloche::http_api

CLOCHE_PLUGIN(cloche::http_api::HttpTransport);
