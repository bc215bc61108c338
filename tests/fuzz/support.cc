#include "tests/fuzz/support.h"

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <random>

namespace cloche::fuzz {
namespace {

constexpr std::size_t kMaxPieces = 16;

}  // namespace

Pieces pieces_of(std::string_view input) {
  std::minstd_rand chance(std::hash<std::string_view>()(input));
  const std::size_t longest = 1 + 2 * input.size() / kMaxPieces;

  Pieces pieces;
  while (!input.empty()) {
    const bool is_last = pieces.size() + 1 == kMaxPieces;
    pieces.push_back(is_last ? input : input.substr(0, 1 + chance() % longest));
    input.remove_prefix(pieces.back().size());
  }
  return pieces;
}

Connection::Connection(const Pieces& pieces) {
  std::array<int, 2> ends{};
  insist(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data()) == 0,
         "there are sockets");
  client = Fd(ends[0]);
  server = Fd(ends[1]);

  for (const std::string_view piece : pieces) {
    write_blocking(client.get(), piece);
  }
  ::shutdown(client.get(), SHUT_WR);
}

}  // namespace cloche::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cloche::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
