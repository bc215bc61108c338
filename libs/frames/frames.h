// The framing of api/guest.proto, without any I/O. Both ends use it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace cloche {

inline constexpr std::uint32_t kGuestProtocol = 1;
inline constexpr std::size_t kMaxFramePayload = std::size_t{1} << 20;

// The most jobs that a guest keeps.
inline constexpr int kMaxGuestJobs = 128;

// A guest's vsock port, and the size of each half of the key that guards it.
inline constexpr std::uint32_t kGuestVsockPort = 1024;
inline constexpr std::size_t kVsockProofSize = 32;

// What `cloche-guest probe` prints.
inline constexpr std::string_view kProbeAnswer = "cloche-guest has booted";

enum class FrameKind : std::uint8_t {
  kMessage = 1,
  kData = 2,
  kErrorOutput = 3,
  kEnd = 4,
  kEvent = 5
};

struct Frame {
  FrameKind kind;
  std::string_view payload;
};

inline constexpr std::size_t kFrameHeaderSize = 5;

std::string frame_header(FrameKind kind, std::size_t payload_size);
void append_frame(std::string& bytes, FrameKind kind, std::string_view payload);
std::string encode_frame(FrameKind kind, std::string_view payload = {});

// Read into space(), say how much with filled(), then take frames with next().
class FrameDecoder {
 public:
  // Makes earlier frames invalid.
  std::span<char> space();
  void filled(std::size_t size);

  // Throws as soon as a header has an unknown kind or too great a length.
  std::optional<Frame> next();

  // What has been read, but not yet taken.
  [[nodiscard]] std::string_view unread() const {
    return std::string_view(buffer_).substr(begin_, end_ - begin_);
  }

 private:
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

// Little-endian, as every integer between host and guest is.
void append_u32(std::string& bytes, std::uint32_t value);
std::uint32_t read_u32(std::string_view bytes);

}  // namespace cloche
