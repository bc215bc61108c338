// A blocking client of a node's HTTP API, over one kept-alive connection. Use one per thread.
// Failures are thrown as Error, with the node's code and message.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cloche/api/sandboxes.h"
#include "cloche/error.h"

namespace cloche {

struct NodeAddress {
  std::string url;  // http://HOST:PORT or unix:PATH
  std::string token;

  // CLOCHE_URL and CLOCHE_TOKEN, and for what is missing, the node in the default data folder.
  static NodeAddress discover();
};

struct CommandStreams {
  int input = -1;  // Read to its end as the command's stdin. With -1 that is empty.
  std::function<void(std::string_view)> on_output;
  std::function<void(std::string_view)> on_error_output;
};

using Labels = std::map<std::string, std::string>;

class ClientConnection;

class Client {
 public:
  explicit Client(NodeAddress address);
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();

  void check_health();
  api::Info info();

  api::Sandbox create(const api::SandboxSpec& spec);
  api::Sandbox get(std::string_view id);
  std::vector<api::Sandbox> list(const Labels& labels = {});
  api::Sandbox lease(std::string_view id, double ttl_seconds);
  void remove(std::string_view id);
  std::vector<std::string> remove_selected(const Labels& labels);

  // Both return for every outcome of the command.
  api::CommandResult exec(std::string_view id, const api::Command& command);
  api::CommandResult exec(std::string_view id, const api::Command& command,
                          const CommandStreams& streams);

 private:
  std::unique_ptr<ClientConnection> connection_;
};

}  // namespace cloche
