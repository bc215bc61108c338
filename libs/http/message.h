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

inline constexpr int kSwitchingProtocols = 101;
inline constexpr int kNoContent = 204;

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

  // The comma-separated items of a field. They point into `fields`.
  [[nodiscard]] std::vector<std::string_view> list(std::string_view name) const;

  // Without regard to case.
  [[nodiscard]] bool lists(std::string_view name, std::string_view item) const;
  [[nodiscard]] bool asks_to_upgrade_to(std::string_view protocol) const;

  // Those that a proxy passes on.
  [[nodiscard]] Fields end_to_end_fields() const;
};

void drop_field(Fields& fields, std::string_view name);

// With names like Content-Type, since some programs know no other spelling.
Fields capitalized(Fields fields);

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

// With these fields alone.
std::string format_head(std::string_view first_line, const Fields& fields);

// Without a length, the body is to be sent in chunks.
std::string format_head(std::string_view first_line, const Fields& fields,
                        std::optional<std::size_t> length);
std::string status_line(int status);

std::string chunk_header(std::size_t size);

// An empty chunk ends the body.
std::string format_chunk(std::string_view bytes);

}  // namespace cloche::http
