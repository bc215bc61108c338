// HTTP/1.1 messages, without any I/O. This is the only door to Beast, which is too slow to compile
// everywhere. The server and the client both use it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cloche::http {

inline constexpr std::size_t kMaxHeadBytes = std::size_t{16} << 10;

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Head {
  std::string method;  // Of a request.
  std::string target;
  int status = 0;  // Of a response.

  Fields fields;  // Names are in lower case.
  bool is_http_1_0 = false;
  bool keep_alive = true;
  std::optional<std::uint64_t> content_length;

  [[nodiscard]] std::optional<std::string> field(std::string_view name) const;
};

enum class Direction : std::uint8_t { kRequests, kResponses };

// Parses the messages of one connection. While it wants more, read into space() and call filled().
// Malformed input throws kInvalidArgument, and too large a head kTooLarge.
class Parser {
 public:
  explicit Parser(Direction direction);
  Parser(Parser&&) noexcept;
  Parser& operator=(Parser&&) noexcept;
  ~Parser();

  std::span<char> space();
  void filled(std::size_t size);

  // Call before each message, the first included.
  void begin_message();

  // Null while it needs more.
  const Head* head();

  // The next piece of the body, valid until the next call. Empty if it needs more or has ended.
  std::string_view body();

  [[nodiscard]] bool message_ended() const;

 private:
  class State;

  std::unique_ptr<State> state_;
};

// Without a length, the body is to be sent in chunks.
std::string format_head(std::string_view first_line, const Fields& fields,
                        std::optional<std::size_t> length);
std::string status_line(int status);

// An empty chunk ends the body.
std::string format_chunk(std::string_view bytes);

}  // namespace cloche::http
