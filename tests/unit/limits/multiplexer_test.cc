// Limits on what a guest sends over its serial link.
#include "libs/mux/multiplexer.h"

#include <unistd.h>

#include <algorithm>

#include "libs/frames/frames.h"
#include "tests/unit/support.h"

namespace cloche::mux {
namespace {

std::string on_the_wire(const Packet& packet) {
  ByteQueue queue;
  append_packet(queue, packet);
  return std::string(queue.bytes());
}

// What a host takes of a packet of data, from a guest that sends stale bytes before it syncs.
std::size_t payload_taken(std::size_t stale_bytes, std::size_t payload_bytes) {
  PacketDecoder host;
  const std::string greeting = host.begin_epoch();
  const std::string payload(payload_bytes, 'x');
  const std::string sent = std::string(stale_bytes, 'x') +
                           greeting.substr(greeting.find_first_not_of('\0')) +
                           on_the_wire({.kind = Kind::kData, .stream = 1, .payload = payload});

  std::size_t taken = 0;
  for (std::size_t fed = 0; fed < sent.size();) {
    const std::span<char> space = host.space();
    const std::size_t size = sent.copy(space.data(), space.size(), fed);
    host.filled(size);
    fed += size;
    while (const std::optional<Packet> packet = host.next()) {
      taken += packet->kind == Kind::kData ? packet->payload.size() : 0;
    }
  }
  return taken;
}

TEST(LinkLimits, APacket) {
  EXPECT_EQ(payload_taken(0, 32768), 32768);
  EXPECT_THAT(failure_of([] { payload_taken(0, 32769); }), HasSubstr("limit of 32768"));
}

TEST(LinkLimits, BytesBeforeASync) {
  constexpr std::size_t kLimit = std::size_t{16} << 20;
  EXPECT_EQ(payload_taken(kLimit, 1), 1);
  EXPECT_THAT(failure_of([] { payload_taken(kLimit + 1, 1); }), HasSubstr("without answering"));
}

// A host with one stream that nobody reads, and a guest that counts its credit.
class UnreadStream : public testing::Test {
 protected:
  void send_data(std::size_t size) {
    const std::string payload(size, 'x');
    write_blocking(ends.second.get(),
                   on_the_wire({.kind = Kind::kData, .stream = 1, .payload = payload}));
    settle();
  }

  void settle() {
    for (bool busy = true; busy;) {
      busy = host.step() == Activity::kBusy;
      busy = hear_host() || busy;
    }
  }

  bool hear_host() {
    const std::span<char> space = guest.space();
    const ssize_t size = ::read(ends.second.get(), space.data(), space.size());
    if (size <= 0) {
      return false;
    }

    guest.filled(size);
    while (const std::optional<Packet> packet = guest.next()) {
      if (packet->kind == Kind::kSync) {
        write_blocking(ends.second.get(), on_the_wire(*packet));
      } else if (packet->kind == Kind::kCredit) {
        credit += read_u32(packet->payload);
      }
    }
    return true;
  }

  std::pair<Fd, Fd> ends = make_socket_pair();
  Multiplexer host{std::move(ends.first)};
  Fd stream = host.open();
  PacketDecoder guest;
  std::size_t credit = std::size_t{256} << 10;
};

TEST_F(UnreadStream, TakesAWindowAndNoMore) {
  settle();
  while (credit > 0) {
    const std::size_t size = std::min(credit, kMaxPayload);
    credit -= size;
    send_data(size);
  }
  EXPECT_THAT(failure_of([this] { send_data(1); }), HasSubstr("overran"));
}

// The guest's end echoes a Sync and each Park. It sends them to a pipe that is full.
TEST(LinkLimits, BytesThatThePeerHasNotRead) {
  auto [input, sender] = make_socket_pair();
  auto [output, reader] = make_socket_pair();
  while (::write(output.get(), "x", 1) == 1) {
  }
  Multiplexer guest(Fd(), [] { return Fd(); });
  guest.relink(std::move(input), std::move(output));

  const int link = sender.get();
  const auto send = [&guest, link](std::string_view bytes) {
    while (!bytes.empty()) {
      bytes.remove_prefix(std::max<ssize_t>(::write(link, bytes.data(), bytes.size()), 0));
      while (guest.step() == Activity::kBusy) {
      }
    }
  };

  const std::string greeting = PacketDecoder().begin_epoch();
  const std::string park = on_the_wire({.kind = Kind::kPark});
  std::string most = greeting.substr(greeting.find_first_not_of('\0'));
  while (most.size() + park.size() <= std::size_t{16} << 20) {
    most += park;
  }
  EXPECT_NO_THROW(send(most));
  EXPECT_THAT(failure_of([&] { send(park); }), HasSubstr("has stopped reading"));
}

}  // namespace
}  // namespace cloche::mux
