#include "libs/mux/packets.h"

#include <algorithm>
#include <utility>

#include "cloche/error.h"
#include "cloche/random.h"
#include "libs/frames/frames.h"

namespace cloche::mux {
namespace {

constexpr char kSeal = '\xA5';
constexpr std::string_view kMagic = "cloche-mux/1";
constexpr std::size_t kNonceSize = 16;

// More than an honest guest can have had in flight from the last epoch.
constexpr std::size_t kMaxStaleBytes = std::size_t{16} << 20;

std::string sync_packet(std::string_view nonce) {
  ByteQueue queue;
  const std::string payload = concat(kMagic, nonce);
  append_packet(queue, {.kind = Kind::kSync, .payload = payload});
  return std::string(queue.bytes());
}

}  // namespace

void append_packet(ByteQueue& queue, const Packet& packet) {
  const std::size_t size = packet.payload.size();
  packet.payload.copy(payload_space(queue, size).data(), size);
  seal_packet(queue, packet.kind, packet.stream, size);
}

std::span<char> payload_space(ByteQueue& queue, std::size_t size) {
  return queue.space(kHeaderSize + size + 1).subspan(kHeaderSize, size);
}

void seal_packet(ByteQueue& queue, Kind kind, std::uint32_t stream, std::size_t size) {
  std::string header(1, static_cast<char>(kind));
  append_u32(header, stream);
  append_u32(header, static_cast<std::uint32_t>(size));

  const std::span<char> packet = queue.space(kHeaderSize + size + 1);
  header.copy(packet.data(), kHeaderSize);
  packet[kHeaderSize + size] = kSeal;
  queue.filled(kHeaderSize + size + 1);
}

PacketDecoder::PacketDecoder()
    : sync_(sync_packet(std::string(kNonceSize, '\0')).substr(0, kHeaderSize + kMagic.size())) {}

std::string PacketDecoder::begin_epoch() {
  sync_ = sync_packet(random_bytes(kNonceSize));
  strict_ = true;
  synced_ = false;
  return std::string(kHeaderSize + kMaxPayload + 1, '\0') + sync_;
}

std::optional<Packet> PacketDecoder::next() {
  while (synced_ || find_sync()) {
    input_.drop(std::min(input_.bytes().find_first_not_of('\0'), input_.size()));
    const std::string_view pending = input_.bytes();
    if (pending.size() < kHeaderSize) {
      break;
    }

    const auto kind = static_cast<Kind>(pending[0]);
    const std::size_t size = read_u32(pending.substr(5));
    const bool plausible = kind <= Kind::kPark && size <= kMaxPayload;
    if (plausible && pending.size() <= kHeaderSize + size) {
      break;
    }
    if (plausible && pending[kHeaderSize + size] == kSeal) {
      input_.drop(kHeaderSize + size + 1);
      return Packet{.kind = kind,
                    .stream = read_u32(pending.substr(1)),
                    .payload = pending.substr(kHeaderSize, size)};
    }

    if (strict_) {
      throw Error(Code::kInternal,
                  concat("the guest sent a damaged packet, or one over the limit of ", kMaxPayload,
                         " bytes"));
    }
    input_.drop(1);
    synced_ = false;
  }
  return std::nullopt;
}

bool PacketDecoder::find_sync() {
  const std::size_t found = input_.bytes().find(sync_);
  synced_ = found != std::string::npos;

  // The last few bytes may be the start of it.
  const std::size_t stale = synced_ ? found : std::max(sync_.size(), input_.size()) - sync_.size();
  input_.drop(stale);
  skipped_ += stale;
  if (strict_ && skipped_ > kMaxStaleBytes) {
    throw Error(Code::kInternal,
                concat("the guest sent over ", kMaxStaleBytes, " bytes without answering"));
  }
  return synced_;
}

}  // namespace cloche::mux
