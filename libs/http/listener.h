// Where a server listens, as the operator has configured it: a port, with or without TLS, or a Unix
// socket.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cloche/api/common.h"
#include "cloche/files.h"
#include "libs/http/server.h"

namespace cloche::net {
class ServerIdentity;
}

namespace cloche::http {

struct ListenOptions {
  std::string place;  // HOST:PORT or unix:PATH.
  Path config_dir;
  std::optional<api::Tls> tls;  // A Unix socket has no use for it.
  bool allow_remote_plaintext = false;
  std::string section;  // Of the config, for messages: "plugins.http".
};

class Listener {
 public:
  // Binds at once. Throws kInvalidArgument for plain HTTP that would leave the machine.
  explicit Listener(const ListenOptions& options);

  // http://HOST:PORT, https://HOST:PORT or unix:PATH.
  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] const char* scheme() const { return identity_ ? "https" : "http"; }

  // Nothing for a Unix socket.
  [[nodiscard]] const std::optional<std::string>& port() const { return port_; }

  // Call it once. It runs until it is stopped.
  Task<> serve(Server& server);

 private:
  Fd socket_;
  std::shared_ptr<net::ServerIdentity> identity_;
  std::optional<std::string> port_;
  std::string url_;
};

}  // namespace cloche::http
