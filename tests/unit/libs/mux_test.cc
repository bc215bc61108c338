#include <sys/socket.h>
#include <unistd.h>

#include "libs/mux/multiplexer.h"
#include "tests/unit/support.h"

namespace cloche::mux {
namespace {

std::string bytes_of(const Packet& packet) {
  ByteQueue queue;
  append_packet(queue, packet);
  return std::string(queue.bytes());
}

std::string take_available(const Fd& socket) {
  std::string bytes;
  std::string buffer(kMaxPayload, '\0');
  for (ssize_t size = 0; (size = ::read(socket.get(), buffer.data(), buffer.size())) > 0;) {
    bytes.append(buffer, 0, size);
  }
  return bytes;
}

std::size_t offer(const Fd& socket, std::string_view bytes) {
  return std::max<ssize_t>(::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), 0);
}

bool has_ended(const Fd& socket) {
  char byte = 0;
  const ssize_t size = ::recv(socket.get(), &byte, 1, MSG_PEEK);
  return size == 0 || (size < 0 && errno == ECONNRESET);
}

// A host and a guest on the two ends of a socket pair, which a new host can take over.
class Link : public testing::Test {
 protected:
  Link() {
    auto [host_side, guest_side] = make_socket_pair();
    host_port = std::move(host_side);
    guest_port = Fd(::dup(guest_side.get()));
    guest.emplace(std::move(guest_side), [this] {
      auto [ours, theirs] = make_socket_pair();
      accepted.push_back(std::move(theirs));
      return std::move(ours);
    });
    connect_host();
  }

  void connect_host() { host.emplace(Fd(::dup(host_port.get()))); }

  void settle() {
    for (bool busy = true; busy;) {
      busy = host->step() == Activity::kBusy;
      busy = guest->step() == Activity::kBusy || busy;
    }
  }

  // Writes until nothing more is taken, and returns how much was.
  std::size_t flood(const Fd& socket) {
    const std::string chunk(kMaxPayload, 'x');
    std::size_t total = 0;
    for (std::size_t size = 1; size > 0; total += size) {
      settle();
      size = offer(socket, chunk);
    }
    return total;
  }

  std::string failure_after_guest_sends(const Packet& packet, int times = 1) {
    const std::string bytes = bytes_of(packet);
    return failure_of([&] {
      for (int sent = 0; sent < times; ++sent) {
        write_blocking(guest_port.get(), bytes);
        host->step();
      }
    });
  }

  Fd host_port;
  Fd guest_port;
  Fds accepted;
  std::optional<Multiplexer> host;
  std::optional<Multiplexer> guest;
};

TEST_F(Link, CarriesManyWindowsOfBytesExactly) {
  const std::string content = random_bytes(10 * kWindow);
  const Fd stream = host->open();
  settle();

  std::string received;
  for (std::string_view left = content; received.size() < content.size();) {
    left.remove_prefix(offer(stream, left));
    settle();
    received += take_available(accepted.at(0));
  }
  EXPECT_TRUE(received == content);
}

TEST_F(Link, LosesNothingWhenItIsParkedInMidStreamAndMoved) {
  const std::string content = random_bytes(4 * kWindow);
  const Fd stream = host->open();
  settle();

  std::string_view up = content;
  std::string_view down = content;
  std::string at_guest;
  std::string at_host;
  while (at_guest.size() < content.size() || at_host.size() < content.size()) {
    up.remove_prefix(offer(stream, up));
    down.remove_prefix(offer(accepted.at(0), down));
    host->step();
    guest->step();
    host->park();
    settle();
    ASSERT_TRUE(host->is_parked());

    auto [host_side, guest_side] = make_socket_pair();
    host->relink(std::move(host_side));
    guest->relink(std::move(guest_side));
    at_guest += take_available(accepted.at(0));
    at_host += take_available(stream);
  }
  EXPECT_TRUE(at_guest == content && at_host == content);
}

TEST_F(Link, AGuestMayNotParkItUnasked) {
  settle();
  EXPECT_THAT(failure_after_guest_sends({.kind = Kind::kPark}), HasSubstr("unasked"));
}

TEST_F(Link, AStreamThatNobodyReadsIsBoundedAndHoldsUpNoOther) {
  const Fd stuck = host->open();
  const Fd other = host->open();
  settle();
  EXPECT_LT(flood(accepted.at(0)), 8 * kWindow);

  offer(accepted.at(1), "through");
  settle();
  EXPECT_EQ(take_available(other), "through");
}

TEST_F(Link, WhatTheGuestWroteBeforeClosingIsDelivered) {
  const Fd stream = host->open();
  settle();
  const std::size_t written = flood(accepted.at(0));
  accepted.clear();

  std::size_t received = 0;
  while (!has_ended(stream)) {
    received += take_available(stream).size();
    settle();
  }
  EXPECT_EQ(received, written);
}

TEST_F(Link, TheHostsCloseGetsPastAFullWindow) {
  Fd stream = host->open();
  flood(stream);
  stream.close();
  settle();

  take_available(accepted.at(0));
  EXPECT_TRUE(has_ended(accepted.at(0)));
}

TEST_F(Link, ANewHostResynchronisesWhereverTheOldOneWasCut) {
  const std::string payload(kMaxPayload, 'x');
  const std::string packet = bytes_of({.kind = Kind::kData, .stream = 1, .payload = payload});

  for (const std::size_t cut :
       {std::size_t{1}, std::size_t{6}, std::size_t{9}, packet.size() - 1}) {
    accepted.clear();
    connect_host();
    const Fd old_stream = host->open();
    settle();
    write_blocking(host_port.get(), packet.substr(0, cut));
    write_blocking(guest_port.get(), packet.substr(0, cut));

    connect_host();
    const Fd stream = host->open();
    offer(stream, "fresh");
    settle();

    EXPECT_EQ(take_available(accepted.at(0)), "") << cut;
    EXPECT_TRUE(has_ended(accepted.at(0))) << cut;
    EXPECT_EQ(take_available(accepted.at(1)), "fresh") << cut;
    offer(accepted.at(1), "back");
    settle();
    EXPECT_EQ(take_available(stream), "back") << cut;
  }
}

TEST_F(Link, StreamsAreLimited) {
  Fds streams;
  while (streams.size() < kMaxStreams) {
    streams.push_back(host->open());
  }
  EXPECT_THAT(failure_of([this] { host->open(); }), StartsWith("no_capacity"));
}

TEST_F(Link, AGuestThatIgnoresTheWindowIsCutOff) {
  const Fd stream = host->open();
  settle();
  const std::string payload(kMaxPayload, 'x');
  EXPECT_THAT(
      failure_after_guest_sends({.kind = Kind::kData, .stream = 1, .payload = payload}, 100),
      HasSubstr("overran"));
}

TEST_F(Link, AGuestThatInventsCreditIsCutOff) {
  const Fd stream = host->open();
  settle();
  EXPECT_THAT(failure_after_guest_sends(
                  {.kind = Kind::kCredit, .stream = 1, .payload = "\xff\xff\xff\xff"}),
              HasSubstr("overran"));
}

TEST_F(Link, AGuestThatOpensAStreamIsCutOff) {
  settle();
  EXPECT_THAT(failure_after_guest_sends({.kind = Kind::kOpen, .stream = 2}), HasSubstr("may not"));
}

TEST_F(Link, AGuestThatSendsTooLargeAPacketIsCutOff) {
  settle();
  const std::string payload(kMaxPayload + 1, 'x');
  EXPECT_THAT(failure_after_guest_sends({.kind = Kind::kData, .stream = 1, .payload = payload}),
              HasSubstr("limit of 32768"));
}

TEST_F(Link, AGuestThatNeverEchoesTheSyncIsCutOff) {
  const std::string payload(kMaxPayload, 'x');
  EXPECT_THAT(failure_after_guest_sends({.kind = Kind::kData, .payload = payload}, 1000),
              HasSubstr("without answering"));
}

}  // namespace
}  // namespace cloche::mux
