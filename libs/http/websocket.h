// The WebSocket protocol (RFC 6455), without any I/O. This is the only door to wslay. The server
// and the client both use it.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct wslay_event_context;

namespace cloche::http {

inline constexpr std::size_t kMaxWebSocketMessage = std::size_t{4} << 20;

// The answer to a Sec-WebSocket-Key.
std::string websocket_accept(std::string_view key);

// It answers pings and closes by itself, and closes on a peer that breaks the protocol.
class WebSocket {
 public:
  enum class Role : std::uint8_t { kClient, kServer };
  enum class Kind : std::uint8_t { kText = 1, kBinary = 2, kPing = 9 };

  struct Message {
    Kind kind = Kind::kBinary;
    std::string bytes;
  };

  explicit WebSocket(Role role);
  WebSocket(const WebSocket&) = delete;
  WebSocket& operator=(const WebSocket&) = delete;

  // Give it what was read, and then take the messages that are complete.
  void feed(std::string_view bytes);
  std::optional<Message> next();

  // No more messages will come.
  [[nodiscard]] bool is_closed() const;

  // The reason, if the peer has closed for a failure.
  [[nodiscard]] const std::optional<std::string>& failure() const { return failure_; }

  // Each does nothing once either side has closed. A reason is cut to fit.
  void send(Kind kind, std::string_view bytes);
  void close(std::optional<std::string_view> failure = std::nullopt);

  // What is to be written. Erase what has been.
  std::string& output() { return output_; }

 private:
  struct Callbacks;

  std::unique_ptr<wslay_event_context, void (*)(wslay_event_context*)> context_;
  std::string_view input_;
  std::deque<Message> messages_;
  std::string output_;
  std::optional<std::string> failure_;
};

}  // namespace cloche::http
