#include "libs/mux/packets.h"

#include <algorithm>
#include <utility>

#include "cloche/error.h"
#include "cloche/random.h"
#include "libs/frames/frames.h"

namespace cloche::mux {
namespace {

constexpr std::size_t kHeaderSize = 9;
constexpr char kSeal = '\xA5';
constexpr std::string_view kMagic = "cloche-mux/1";
constexpr std::size_t kNonceSize = 16;

// More than an honest guest can have had in flight from the last epoch.
constexpr std::size_t kMaxStaleBytes = std::size_t{16} << 20;

std::string sync_packet(std::string_view nonce) {
  std::string bytes;
  const std::string payload = concat(kMagic, nonce);
  append_packet(bytes, {.kind = Kind::kSync, .payload = payload});
  return bytes;
}

}  // namespace

void append_packet(std::string& bytes, const Packet& packet) {
  bytes += static_cast<char>(packet.kind);
  append_u32(bytes, packet.stream);
  append_u32(bytes, static_cast<std::uint32_t>(packet.payload.size()));
  bytes += packet.payload;
  bytes += kSeal;
}

PacketDecoder::PacketDecoder()
    : sync_(sync_packet(std::string(kNonceSize, '\0')).substr(0, kHeaderSize + kMagic.size())) {}

std::string PacketDecoder::begin_epoch() {
  sync_ = sync_packet(random_bytes(kNonceSize));
  strict_ = true;
  synced_ = false;
  return std::string(kHeaderSize + kMaxPayload + 1, '\0') + sync_;
}

void PacketDecoder::feed(std::string_view bytes) {
  buffer_.erase(0, std::exchange(begin_, 0));
  buffer_ += bytes;
}

std::optional<Packet> PacketDecoder::next() {
  while (synced_ || find_sync()) {
    begin_ = std::min(buffer_.find_first_not_of('\0', begin_), buffer_.size());
    const std::string_view pending = std::string_view(buffer_).substr(begin_);
    if (pending.size() < kHeaderSize) {
      break;
    }

    const auto kind = static_cast<Kind>(pending[0]);
    const std::size_t size = read_u32(pending.substr(5));
    const bool plausible = kind <= Kind::kClose && size <= kMaxPayload;
    if (plausible && pending.size() <= kHeaderSize + size) {
      break;
    }
    if (plausible && pending[kHeaderSize + size] == kSeal) {
      begin_ += kHeaderSize + size + 1;
      return Packet{.kind = kind,
                    .stream = read_u32(pending.substr(1)),
                    .payload = pending.substr(kHeaderSize, size)};
    }

    if (strict_) {
      throw Error(Code::kInternal,
                  concat("the guest sent a damaged packet, or one over the limit of ", kMaxPayload,
                         " bytes"));
    }
    ++begin_;
    synced_ = false;
  }
  return std::nullopt;
}

bool PacketDecoder::find_sync() {
  const std::size_t found = buffer_.find(sync_, begin_);
  synced_ = found != std::string::npos;

  // The last few bytes may be the start of it.
  const std::size_t resume =
      synced_ ? found : std::max(begin_ + sync_.size(), buffer_.size()) - sync_.size();
  skipped_ += resume - std::exchange(begin_, resume);
  if (strict_ && skipped_ > kMaxStaleBytes) {
    throw Error(Code::kInternal,
                concat("the guest sent over ", kMaxStaleBytes, " bytes without answering"));
  }
  return synced_;
}

}  // namespace cloche::mux
