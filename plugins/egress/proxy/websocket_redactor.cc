// Frames are as in RFC 6455, section 5.2.
#include "plugins/egress/proxy/websocket_redactor.h"

#include <utility>

#include "cloche/error.h"

namespace cloche::egress {
namespace {

constexpr unsigned kFinal = 0x80;
constexpr unsigned kReservedBits = 0x70;
constexpr unsigned kControl = 0x08;
constexpr unsigned kOpcode = 0x0F;
constexpr unsigned kMasked = 0x80;
constexpr unsigned kTwoByteLength = 126;
constexpr unsigned kEightByteLength = 127;

std::size_t length_bytes(unsigned mark) {
  if (mark == kEightByteLength) {
    return 8;
  }
  return mark == kTwoByteLength ? 2 : 0;
}

void append_frame(std::string& output, unsigned first_byte, std::string_view payload) {
  const std::size_t size = payload.size();
  const unsigned mark =
      size > UINT16_MAX ? kEightByteLength : std::min<unsigned>(size, kTwoByteLength);

  output += static_cast<char>(first_byte);
  output += static_cast<char>(mark);
  for (std::size_t index = length_bytes(mark); index > 0; --index) {
    output += static_cast<char>(size >> (8 * (index - 1)));
  }
  output += payload;
}

}  // namespace

std::string WebSocketRedactor::pass(std::string_view bytes) {
  std::string output;
  std::string_view input = pending_ += bytes;
  while (in_frame_ ? left_ == 0 || !input.empty() : take_header(input, output)) {
    if (!in_frame_) {
      continue;
    }

    const std::string_view piece = input.substr(0, left_);
    input.remove_prefix(piece.size());
    left_ -= piece.size();
    in_frame_ = left_ > 0;

    const bool last = final_ && !in_frame_;
    if (const std::string_view clean = messages_.pass(piece, last); last || !clean.empty()) {
      append_frame(output, std::exchange(opcode_, 0) | (last ? kFinal : 0), clean);
    }
  }
  pending_.erase(0, pending_.size() - input.size());
  return output;
}

// A control frame is taken whole. False if more must come first.
bool WebSocketRedactor::take_header(std::string_view& input, std::string& output) {
  if (input.size() < 2) {
    return false;
  }
  const auto first = static_cast<unsigned char>(input[0]);
  const auto mark = static_cast<unsigned char>(input[1]);
  const bool is_control = (first & kControl) != 0;
  if ((first & kReservedBits) != 0 || (mark & kMasked) != 0 ||
      (is_control && mark >= kTwoByteLength)) {
    throw Error(Code::kInternal, "the origin sent a WebSocket frame that cannot be checked");
  }

  const std::size_t size = 2 + (is_control ? mark : length_bytes(mark));
  if (input.size() < size) {
    return false;
  }
  const std::string_view rest = input.substr(2, size - 2);
  input.remove_prefix(size);
  if (is_control) {
    append_frame(output, first, controls_.pass(rest, true));
    return true;
  }

  left_ = rest.empty() ? mark : 0;
  for (const unsigned char byte : rest) {
    left_ = left_ << 8U | byte;
  }
  opcode_ = (first & kOpcode) != 0 ? first & kOpcode : opcode_;
  final_ = (first & kFinal) != 0;
  in_frame_ = true;
  return true;
}

}  // namespace cloche::egress
