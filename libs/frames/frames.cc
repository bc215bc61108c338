#include "libs/frames/frames.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cloche/error.h"

namespace cloche {
namespace {

// Most streams carry a few bytes, so the buffer starts small and grows while reads fill it.
constexpr std::size_t kFirstBufferSize = 2048;
constexpr std::size_t kBulkBufferSize = std::size_t{256} << 10;

}  // namespace

std::string frame_header(FrameKind kind, std::size_t payload_size) {
  std::string header;
  append_u32(header, static_cast<std::uint32_t>(payload_size));
  return header + static_cast<char>(kind);
}

void append_frame(std::string& bytes, FrameKind kind, std::string_view payload) {
  bytes.append(frame_header(kind, payload.size())).append(payload);
}

std::string encode_frame(FrameKind kind, std::string_view payload) {
  std::string frame;
  append_frame(frame, kind, payload);
  return frame;
}

std::span<char> FrameDecoder::space() {
  const bool was_full = end_ == buffer_.size();
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);

  if (end_ == buffer_.size() || (was_full && buffer_.size() < kBulkBufferSize)) {
    buffer_.resize(std::max(kFirstBufferSize, buffer_.size() * 2));
  }
  return std::span(buffer_).subspan(end_);
}

void FrameDecoder::filled(std::size_t size) {
  end_ += size;
}

std::optional<Frame> FrameDecoder::next() {
  const std::string_view pending = unread();
  if (pending.size() < kFrameHeaderSize) {
    return std::nullopt;
  }

  const std::uint32_t size = read_u32(pending);
  const auto kind = static_cast<FrameKind>(pending[4]);
  if (size > kMaxFramePayload) {
    throw Error(Code::kInternal,
                concat("a guest frame has ", size, " bytes, and the limit is ", kMaxFramePayload));
  }
  if (kind < FrameKind::kMessage || kind > FrameKind::kEvent) {
    throw Error(Code::kInternal,
                concat("a guest frame is of the unknown kind ", static_cast<int>(kind)));
  }
  if (pending.size() < kFrameHeaderSize + size) {
    return std::nullopt;
  }

  begin_ += kFrameHeaderSize + size;
  return Frame{.kind = kind, .payload = pending.substr(kFrameHeaderSize, size)};
}

void append_u32(std::string& bytes, std::uint32_t value) {
  for (unsigned shift = 0; shift < 32; shift += 8) {
    bytes += static_cast<char>(value >> shift);
  }
}

std::uint32_t read_u32(std::string_view bytes) {
  std::uint32_t value = 0;
  for (unsigned index = 0; index < 4; ++index) {
    value |= std::uint32_t{static_cast<unsigned char>(bytes[index])} << (8 * index);
  }
  return value;
}

}  // namespace cloche
