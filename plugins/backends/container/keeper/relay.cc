#include "plugins/backends/container/keeper/relay.h"

#include <sys/socket.h>
#include <unistd.h>

#include "cloche/sockets.h"
#include "libs/jail/protocol.h"

namespace cloche::container {
namespace {

// A stream's number, three zeros, and the length with its most significant byte first.
constexpr std::size_t kFrameHeaderSize = 8;
constexpr std::size_t kLengthOffset = 4;

short interest(const mux::ByteQueue& incoming, const mux::ByteQueue& outgoing) {
  return static_cast<short>((incoming.size() < kChunkSize ? POLLIN : 0) |
                            (outgoing.empty() ? 0 : POLLOUT));
}

// False at the end of the stream.
bool receive(const pollfd& socket, mux::ByteQueue& queue) {
  if ((socket.revents & ~POLLOUT) == 0) {
    return true;
  }
  const std::span<char> space = queue.space(kChunkSize);
  const ssize_t size = ::read(socket.fd, space.data(), kChunkSize);
  queue.filled(std::max<ssize_t>(size, 0));
  return size > 0 || (size < 0 && errno == EAGAIN);
}

void send(const Fd& socket, mux::ByteQueue& queue) {
  if (!queue.empty()) {
    const ssize_t size = ::send(socket.get(), queue.bytes().data(), queue.size(), MSG_NOSIGNAL);
    queue.drop(size < 0 && errno != EAGAIN ? queue.size() : std::max<ssize_t>(size, 0));
  }
}

}  // namespace

Relay::Relay(Attachment container, Fd listener)
    : container_(std::move(container.socket)), listener_(std::move(listener)) {
  from_container_.append(container.early);
  sort_output();
}

std::array<pollfd, 3> Relay::interests() const {
  return {{{.fd = container_.get(), .events = interest(to_node_, to_container_)},
           {.fd = node_.get(), .events = interest(to_container_, to_node_)},
           {.fd = listener_.get(), .events = POLLIN}}};
}

// A new node begins an epoch of its own, so what is cut short here does no harm.
bool Relay::step(std::span<const pollfd, 3> events) {
  const bool is_open = receive(events[0], from_container_);
  sort_output();
  if (!receive(events[1], to_container_)) {
    node_.close();
  }
  if (Fd node = events[2].revents != 0 ? accept_connection(listener_.get()) : Fd()) {
    node_ = std::move(node);
  }

  send(node_, to_node_);
  send(container_, to_container_);
  return is_open;
}

void Relay::sort_output() {
  while (from_container_.size() >= (frame_left_ == 0 ? kFrameHeaderSize : 1)) {
    const std::string_view bytes = from_container_.bytes();
    if (frame_left_ == 0) {
      frame_is_stdout_ = bytes[0] == STDOUT_FILENO;
      for (const char byte : bytes.substr(kLengthOffset, kFrameHeaderSize - kLengthOffset)) {
        frame_left_ = frame_left_ << 8U | static_cast<unsigned char>(byte);
      }
      from_container_.drop(kFrameHeaderSize);
      continue;
    }

    const std::string_view piece = bytes.substr(0, frame_left_);
    if (frame_is_stdout_) {
      to_node_.append(piece);
    } else {
      append_to_tail(errors_, piece, jail::kOutputTail);
    }
    frame_left_ -= piece.size();
    from_container_.drop(piece.size());
  }
}

}  // namespace cloche::container
