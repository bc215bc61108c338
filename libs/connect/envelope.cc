#include "libs/connect/envelope.h"

#include <utility>

#include "cloche/error.h"

namespace cloche::connect_rpc {
namespace {

void require_plain(char flags) {
  if (flags == static_cast<char>(Flags::kCompressed)) {
    throw Error(Code::kInvalidArgument, "a message is compressed; send it as it is");
  }
  if (flags != static_cast<char>(Flags::kMessage)) {
    throw Error(Code::kInvalidArgument,
                concat("an envelope has the flags 0x", to_hex(std::string_view(&flags, 1)),
                       ", and a client's must have none"));
  }
}

std::size_t length_in(std::string_view head) {
  std::size_t length = 0;
  for (const char byte : head.substr(1)) {
    length = length << 8 | static_cast<unsigned char>(byte);
  }
  return length;
}

}  // namespace

std::string envelope(Flags flags, std::string_view payload) {
  std::string bytes(1, static_cast<char>(flags));
  bytes.reserve(kEnvelopeHeadBytes + payload.size());
  for (const int shift : {24, 16, 8, 0}) {
    bytes += static_cast<char>(payload.size() >> shift);
  }
  bytes += payload;
  return bytes;
}

void EnvelopeDecoder::add(std::string_view bytes) {
  bytes_.erase(0, std::exchange(taken_, 0));
  bytes_ += bytes;
}

std::optional<std::string_view> EnvelopeDecoder::next() {
  const std::string_view rest = std::string_view(bytes_).substr(taken_);
  if (rest.size() < kEnvelopeHeadBytes) {
    return std::nullopt;
  }

  require_plain(rest.front());
  const std::size_t length = length_in(rest.substr(0, kEnvelopeHeadBytes));
  if (length > max_message_bytes_) {
    throw Error(Code::kTooLarge, concat("a message of ", length, " bytes is over the limit of ",
                                        max_message_bytes_));
  }

  if (rest.size() - kEnvelopeHeadBytes < length) {
    return std::nullopt;
  }
  taken_ += kEnvelopeHeadBytes + length;
  return rest.substr(kEnvelopeHeadBytes, length);
}

void EnvelopeDecoder::end_of_stream() const {
  if (taken_ != bytes_.size()) {
    throw Error(Code::kInvalidArgument, "the request ends in the middle of an envelope");
  }
}

}  // namespace cloche::connect_rpc
