// The HTTP under a Client: one request at a time, with a new socket when the old one has gone. Each
// kind of request throws the node's error if it is refused.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cloche/client.h"
#include "libs/http/parser.h"
#include "sdk/cpp/patience.h"

namespace cloche {

// How far a request has come. Streaming has used up some of the caller's input, or given it output.
enum class Progress : std::uint8_t { kUnsent, kSent, kStreaming };

class ClientConnection {
 public:
  explicit ClientConnection(NodeAddress address) : address_(std::move(address)) {}

  [[nodiscard]] const NodeAddress& address() const { return address_; }

  // For the next request. `patience` must last as long as that does.
  void prepare(const Patience& patience);

  std::string request(std::string_view method, std::string_view target, std::string_view body = "",
                      http::Fields fields = {});
  std::string upload(std::string_view method, std::string_view target, const Producer& produce,
                     Replay replay);
  void download(std::string_view target, const Consumer& consume);

  // Posts `opening` and then all of `input`, while the response's body is consumed.
  void converse(std::string_view target, std::string_view opening, int input,
                const Consumer& consume);

  Upgraded upgrade(std::string_view target, http::Fields fields);

  // What became of the last request.
  [[nodiscard]] Progress progress() const { return progress_; }
  [[nodiscard]] std::optional<Patience::Seconds> retry_after() const { return retry_after_; }
  [[nodiscard]] bool is_reusable() const { return reusable_; }

 private:
  void begin(std::string_view method, std::string_view target, std::optional<std::size_t> length,
             http::Fields fields = {});
  void connect();
  void send_chunk(std::string_view bytes);
  const http::Head& await_acceptance();
  std::string_view next_piece();
  std::string read_body();
  void consume_body(const Consumer& consume);
  void transfer(Patience::Seconds longest = Patience::Seconds::max());
  void send_some();
  void receive_some();

  NodeAddress address_;
  Fd socket_;
  bool reusable_ = false;
  http::Parser parser_{http::Direction::kResponses};
  std::string unsent_;
  int input_ = -1;  // Sent as chunks, until it ends.
  bool is_uploading_ = false;

  const Patience* patience_ = &Patience::endless();
  Progress progress_ = Progress::kUnsent;
  std::optional<Patience::Seconds> retry_after_;
};

}  // namespace cloche
