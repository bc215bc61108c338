// How the Connect protocol frames the messages of a streaming call, without any I/O. An envelope is
// a byte of flags, a length of four bytes with the highest first, and that many bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cloche::connect_rpc {

inline constexpr std::size_t kEnvelopeHeadBytes = 5;

enum class Flags : std::uint8_t { kMessage = 0, kCompressed = 1, kEndOfStream = 2 };

std::string envelope(Flags flags, std::string_view payload);

// Takes apart what a client sends, which is plain messages alone.
class EnvelopeDecoder {
 public:
  explicit EnvelopeDecoder(std::size_t max_message_bytes) : max_message_bytes_(max_message_bytes) {}

  // Call it only when next() needs more, so that what is held stays bounded.
  void add(std::string_view bytes);

  // Valid until the next add(). Nothing while it needs more. As soon as it has an envelope's head,
  // it throws kInvalidArgument for any flag, and kTooLarge for a length over the limit.
  std::optional<std::string_view> next();

  // Throws kInvalidArgument if the stream has ended within an envelope.
  void end_of_stream() const;

 private:
  std::size_t max_message_bytes_;
  std::string bytes_;
  std::size_t taken_ = 0;  // Of `bytes_`.
};

}  // namespace cloche::connect_rpc
