// The HTTP under a Client: one request at a time, with a new connection when the old one has gone.
// Each kind of request throws the node's error if it is refused.
#pragma once

#include <string>
#include <string_view>

#include "cloche/client.h"
#include "libs/http/message.h"

namespace cloche {

class ClientConnection {
 public:
  explicit ClientConnection(NodeAddress address) : address_(std::move(address)) {}

  [[nodiscard]] const NodeAddress& address() const { return address_; }
  void cancel_on(int fd) { cancel_ = fd; }

  std::string request(std::string_view method, std::string_view target, std::string_view body = "");
  std::string upload(std::string_view method, std::string_view target, const Producer& produce);
  void download(std::string_view target, const Consumer& consume);

  // Posts `opening` and then all of `input`, while the response's body is consumed.
  void converse(std::string_view target, std::string_view opening, int input,
                const Consumer& consume);

  Upgraded upgrade(std::string_view target, http::Fields fields);

 private:
  void begin(std::string_view method, std::string_view target, std::optional<std::size_t> length,
             http::Fields fields = {});
  void connect();
  void send_chunk(std::string_view bytes);
  const http::Head& await_acceptance();
  std::string_view next_piece();
  std::string read_body();
  void consume_body(const Consumer& consume);
  void transfer(int patience_ms = -1);
  void send_some();
  void receive_some();

  NodeAddress address_;
  Fd socket_;
  int cancel_ = -1;
  bool reusable_ = false;
  http::Parser parser_{http::Direction::kResponses};
  std::string unsent_;
  int input_ = -1;  // Sent as chunks, until it ends.
};

}  // namespace cloche
