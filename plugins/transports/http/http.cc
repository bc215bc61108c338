// The `http` transport: the node's API for curl, the CLI and the SDKs, and its previews.
#include "cloche/plugin.h"
#include "libs/http/listener.h"
#include "libs/validation/validation.h"
#include "plugins/transports/http/config.schema.h"
#include "plugins/transports/http/preview.h"
#include "plugins/transports/http/router.h"

namespace cloche::http_api {
namespace {

// Browsers and curl take every name under .localhost for this machine.
std::optional<std::string> local_preview_url(const http::Listener& listener) {
  const std::optional<std::string>& port = listener.port();
  return port ? std::optional(concat(listener.scheme(), "://{}.localhost:", *port, "/"))
              : std::nullopt;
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
        server_(options(config, [this](auto& exchange) { return handle(exchange); }), tasks()),
        preview_server_(
            options(config, [this](auto& exchange) { return serve_preview(exchange, site_); }),
            tasks()) {
    validate_mounts(site_.mounts);
    const auto listen = [&](std::string place, std::optional<api::Tls> tls) {
      return http::Listener({.place = std::move(place),
                             .config_dir = setup.config_dir,
                             .tls = std::move(tls),
                             .allow_remote_plaintext = config.allow_remote_plaintext,
                             .section = "plugins.http"});
    };

    // Local clients take the first.
    if (config.socket && !setup.private_node) {
      listeners_.push_back(listen("unix:" + *config.socket, std::nullopt));
    }
    listeners_.push_back(listen(config.listen, config.tls));
    site_.preview_url = local_preview_url(listeners_.back());
    if (config.preview_listen && !setup.private_node) {
      preview_listener_ =
          listen(*config.preview_listen, config.preview_tls ? config.preview_tls : config.tls);
      site_.preview_url = local_preview_url(*preview_listener_);
    }
    if (config.preview_url) {
      site_.preview_url = checked_preview_url(*config.preview_url);
    }
  }

  Task<> start() override {
    for (const http::Listener& listener : listeners_) {
      const api::Endpoint endpoint{.protocol = "http", .url = listener.url()};
      co_await call(api::node::kAnnounce, endpoint);
    }
  }

  Task<> ready() override {
    for (http::Listener& listener : listeners_) {
      tasks().spawn(listener.serve(server_));
      log(CLOCHE_LOG_INFO, "listening on ", listener.url());
    }
    if (preview_listener_) {
      tasks().spawn(preview_listener_->serve(preview_server_));
    }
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
    if (preview_listener_) {
      throw Error(Code::kNotFound, "this node serves previews on another port");
    }
    return serve_preview(exchange, site_);
  }

  Site site_;
  http::Server server_;
  http::Server preview_server_;
  std::vector<http::Listener> listeners_;
  std::optional<http::Listener> preview_listener_;
};

}  // namespace
}  // namespace cloche::http_api

CLOCHE_PLUGIN(cloche::http_api::HttpTransport);
