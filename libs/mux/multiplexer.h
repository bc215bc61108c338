// Many byte streams over one link, such as a virtio-serial port. Host and guest run this same code.
//
// Each stream appears at either end as a socket. Each has its own window, so one that nobody reads
// holds up no other, and memory is bounded. The host opens streams. When it closes one, the stream
// is aborted; when the guest does, what it wrote is still delivered.
//
// It never blocks and has no thread: wait until fd() is readable, then call step() until idle.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "cloche/fd.h"
#include "libs/mux/packets.h"

namespace cloche::mux {

inline constexpr std::size_t kWindow = std::size_t{256} << 10;
inline constexpr std::size_t kMaxStreams = 256;

enum class Activity : std::uint8_t { kIdle, kBusy, kEnded };

class Multiplexer {
 public:
  // Gives the guest's end of a new stream. If it throws, the stream is refused.
  using Acceptor = std::function<Fd()>;

  // With an acceptor this is the guest's end, and without one the host's. `link` is non-blocking,
  // or empty until relink().
  explicit Multiplexer(Fd link, Acceptor acceptor = nullptr);

  [[nodiscard]] int fd() const { return epoll_.get(); }
  [[nodiscard]] int link_fd() const { return link_.fd.get(); }

  // Goes on over another connection, or over two pipes.
  void relink(Fd link, Fd output = Fd());

  // For the host: has both ends finish with this connection, which is then closed.
  void park();
  [[nodiscard]] bool is_parked() const { return parking_ == Parking::kDone; }

  // Whether a read has found the link's end. A guest's end goes on regardless.
  [[nodiscard]] bool has_hung_up() const { return link_.hung_up; }

  // Throws if the peer breaks the protocol.
  Activity step();

  // For the host. Throws kNoCapacity beyond kMaxStreams.
  Fd open();

 private:
  enum class Parking : std::uint8_t { kNone, kBegun, kDone };

  // Events are edge-triggered, so each flag stays set until a call would block.
  struct Endpoint {
    Fd fd;
    bool readable = true;
    bool writable = true;
    bool hung_up = false;
  };

  struct Stream {
    Endpoint local;
    ByteQueue inbound;             // From the peer, not yet written to the socket.
    std::size_t delivered = 0;     // Written to the socket, not yet credited to the peer.
    std::size_t credit = kWindow;  // What we may still send.
    bool peer_closed = false;
  };

  [[nodiscard]] bool is_host() const { return !acceptor_; }
  void watch(int fd, std::uint32_t stream);
  void add_stream(std::uint32_t id, Fd socket);
  void collect_events();
  void read_link();
  void write_link();
  void receive(const Packet& packet);
  void send_park();
  void accept(std::uint32_t id);
  void deliver(std::uint32_t id, Stream& stream);
  bool forward(std::uint32_t id, Stream& stream);
  bool serve(std::uint32_t id, Stream& stream, bool link_has_room);

  Fd epoll_;
  Endpoint link_;
  Fd output_;  // If the link is not written to itself.
  Acceptor acceptor_;
  PacketDecoder decoder_;
  ByteQueue outbound_;
  std::map<std::uint32_t, Stream> streams_;
  std::uint32_t last_id_ = 0;
  Parking parking_ = Parking::kNone;
  std::size_t before_park_ = 0;  // How much of `outbound_` may still be sent, while parking.
  bool progressed_ = false;
  bool ended_ = false;
};

}  // namespace cloche::mux
