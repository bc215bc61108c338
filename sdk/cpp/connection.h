// The HTTP under a Client: one request at a time, with a new connection when the old one has gone.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cloche/client.h"
#include "cloche/fd.h"
#include "libs/http/message.h"

namespace cloche {

class ClientConnection {
 public:
  using BodySink = std::function<void(std::string_view)>;

  explicit ClientConnection(NodeAddress address) : address_(std::move(address)) {}

  // Both throw the node's error for a status that is not 2xx.
  std::string request(std::string_view method, std::string_view target, std::string_view body = "");

  // Posts `opening` and then all of `input`, while passing the response's body to `sink`.
  void converse(std::string_view target, std::string_view opening, int input, const BodySink& sink);

 private:
  void begin(std::string_view method, std::string_view target, std::optional<std::size_t> length);
  void connect();
  void exchange(int input, const BodySink& sink);
  const http::Head& await_head(int& input);
  void transfer(int& input);
  void send_some();
  void receive_some();

  NodeAddress address_;
  Fd socket_;
  bool reusable_ = false;
  http::Parser parser_{http::Direction::kResponses};
  std::string unsent_;
};

}  // namespace cloche
