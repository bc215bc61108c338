// The bytes on a multiplexed link, without any I/O. A packet is
//
//   kind (1 byte), stream (4), length (4), payload (at most 32 KiB), seal (1)
//
// and zero bytes between packets are padding.
//
// A snapshot or a node's crash can cut the link in mid-packet. So each host connection begins an
// epoch: it sends enough padding to finish any packet, whose seal is then wrong, and a Sync with a
// fresh nonce. The guest drops its streams and echoes the Sync, and the host ignores all before it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cloche::mux {

inline constexpr std::size_t kMaxPayload = std::size_t{32} << 10;

enum class Kind : std::uint8_t { kSync = 1, kOpen = 2, kData = 3, kCredit = 4, kClose = 5 };

struct Packet {
  Kind kind;
  std::uint32_t stream = 0;
  std::string_view payload;
};

void append_packet(std::string& bytes, const Packet& packet);

class PacketDecoder {
 public:
  // For the guest: it accepts any epoch, and after damage waits for the next.
  PacketDecoder();

  // For the host: from now on accept only a new epoch, and throw on damage. Returns what to send.
  std::string begin_epoch();

  // Makes earlier packets invalid.
  void feed(std::string_view bytes);
  std::optional<Packet> next();

 private:
  bool find_sync();

  std::string sync_;  // The awaited Sync packet, or for the guest its fixed start.
  bool strict_ = false;
  bool synced_ = false;
  std::size_t skipped_ = 0;
  std::string buffer_;
  std::size_t begin_ = 0;
};

}  // namespace cloche::mux
