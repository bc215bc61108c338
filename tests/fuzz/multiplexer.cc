// What comes over a serial link, to the host's end of it and to the guest's.
#include "libs/mux/multiplexer.h"

#include <unistd.h>

#include "tests/fuzz/support.h"

namespace cloche::fuzz {
namespace {

using mux::Activity;

constexpr int kMaxSteps = 10'000;
constexpr int kOpenStreams = 3;

std::string drain(const Fd& socket) {
  static std::string buffer(kChunkSize, '\0');
  std::string bytes;
  for (ssize_t size = 0; (size = ::read(socket.get(), buffer.data(), buffer.size())) > 0;) {
    bytes.append(buffer, 0, size);
  }
  return bytes;
}

void settle(mux::Multiplexer& end) {
  for (int steps = 0; end.step() == Activity::kBusy; ++steps) {
    insist(steps < kMaxSteps, "it comes to rest");
  }
}

// False if the end has given up on its peer.
bool tell(mux::Multiplexer& end, const Fd& link, const Pieces& pieces) {
  try {
    for (const std::string_view piece : pieces) {
      if (end.is_parked()) {
        break;
      }
      write_blocking(link.get(), piece);
      settle(end);
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Returns the start of its epoch.
std::string try_host(std::string_view input) {
  auto [ours, theirs] = make_socket_pair();
  mux::Multiplexer host(std::move(theirs));
  settle(host);
  const std::string padded = drain(ours);
  std::string sync = padded.substr(mux::kHeaderSize + mux::kMaxPayload + 1);
  insist(tell(host, ours, {sync}), "the host takes the echo of its sync");

  Fds streams;
  for (int count = 0; count < kOpenStreams; ++count) {
    streams.push_back(host.open());
    write_blocking(streams.back().get(), "request");
  }
  settle(host);
  if (input.size() % 2 == 1) {
    host.park();
  }
  tell(host, ours, pieces_of(input));

  std::size_t delivered = 0;
  for (const Fd& stream : streams) {
    delivered += drain(stream).size();
  }
  insist(delivered <= input.size(), "streams get no more than was sent");
  return sync;
}

void try_guest(std::string_view sync, std::string_view input) {
  Fds streams;
  auto [ours, theirs] = make_socket_pair();
  mux::Multiplexer guest(std::move(theirs), [&streams] {
    auto [near, far] = make_socket_pair();
    streams.push_back(std::move(far));
    return std::move(near);
  });

  Pieces pieces = pieces_of(input);
  pieces.insert(pieces.begin(), sync);
  if (tell(guest, ours, pieces)) {
    drain(ours);
    const std::string epoch = mux::PacketDecoder().begin_epoch();
    if (tell(guest, ours, {epoch})) {
      insist(drain(ours).ends_with(epoch.substr(epoch.size() - sync.size())),
             "whatever came before, the guest joins a new epoch");
    }
  }
}

}  // namespace

void try_input(std::string_view input) {
  try_guest(try_host(input), input);
}

}  // namespace cloche::fuzz
