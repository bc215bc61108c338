// The bytes on a multiplexed link, without any I/O. A packet is
//
//   kind (1 byte), stream (4), length (4), payload (at most 32 KiB), seal (1)
//
// and zero bytes between packets are padding.
//
// A snapshot or a node's crash can cut the link in mid-packet. So each host connection begins an
// epoch: it sends enough padding to finish any packet, whose seal is then wrong, and a Sync with a
// fresh nonce. The guest drops its streams and echoes the Sync, and the host ignores all before it.
//
// A link can also move to a new connection and lose nothing. The host sends a Park and the guest
// answers with one, and neither sends more until that connection is there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "libs/mux/byte_queue.h"

namespace cloche::mux {

inline constexpr std::size_t kMaxPayload = std::size_t{32} << 10;
inline constexpr std::size_t kHeaderSize = 9;

enum class Kind : std::uint8_t {
  kSync = 1,
  kOpen = 2,
  kData = 3,
  kCredit = 4,
  kClose = 5,
  kPark = 6
};

struct Packet {
  Kind kind;
  std::uint32_t stream = 0;
  std::string_view payload;
};

void append_packet(ByteQueue& queue, const Packet& packet);

// The same without a copy: fill the start of this room, and then add the packet around it.
std::span<char> payload_space(ByteQueue& queue, std::size_t size);
void seal_packet(ByteQueue& queue, Kind kind, std::uint32_t stream, std::size_t size);

class PacketDecoder {
 public:
  // For the guest: it accepts any epoch, and after damage waits for the next.
  PacketDecoder();

  // For the host: from now on accept only a new epoch, and throw on damage. Returns what to send.
  std::string begin_epoch();

  // Read into space(), which makes earlier packets invalid, and say how much with filled().
  std::span<char> space() { return input_.space(kMaxPayload); }
  void filled(std::size_t size) { input_.filled(size); }
  std::optional<Packet> next();

 private:
  bool find_sync();

  std::string sync_;  // The awaited Sync packet, or for the guest its fixed start.
  bool strict_ = false;
  bool synced_ = false;
  std::size_t skipped_ = 0;
  ByteQueue input_;
};

}  // namespace cloche::mux
