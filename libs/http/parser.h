// Reads HTTP/1.1 messages from bytes, without any I/O, for the server and the client alike. It
// hides Beast, which is too slow to compile everywhere.
#pragma once

#include <memory>
#include <span>

#include "libs/http/message.h"

namespace cloche::http {

inline constexpr std::size_t kMaxHeadBytes = std::size_t{16} << 10;

enum class Direction : std::uint8_t { kRequests, kResponses };

// Parses the messages of one connection. While it wants more, read into space() and call filled().
// Malformed input throws kInvalidArgument, and too large a head kTooLarge.
class Parser {
 public:
  explicit Parser(Direction direction, std::size_t max_head_bytes = kMaxHeadBytes);
  Parser(Parser&&) noexcept;
  Parser& operator=(Parser&&) noexcept;
  ~Parser();

  std::span<char> space();
  void filled(std::size_t size);

  // Call before each message, the first included. The answer to a HEAD has no body.
  void begin_message(bool answers_head = false);

  // Null while it needs more.
  const Head* head();

  // The next piece of the body, valid until the next call. Empty if it needs more or has ended.
  std::string_view body();

  [[nodiscard]] bool message_ended() const;

  // Ends a body that has no length. Throws if the message was cut short.
  void end_of_stream();

  // What has come after the message, for a connection that changes its protocol.
  std::string take_unread();

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace cloche::http
