#include "plugins/cluster/etcd/link.h"

#include <sys/socket.h>

#include <bitset>

namespace cloche::cluster {
namespace {

constexpr std::size_t kHeaderBytes = 6;

[[noreturn]] void throw_broken(const char* cause) {
  throw Error(Code::kUnreachable, cause);
}

}  // namespace

Task<> Link::send(Kind kind, std::size_t stream, std::string_view bytes) {
  return turn_.run(send_now(kind, stream, bytes));
}

Task<> Link::send_now(Kind kind, std::size_t stream, std::string_view bytes) {
  if (bytes.size() > kMaxFrameBytes) {
    throw Error(Code::kTooLarge,
                concat("a message between nodes is over the limit of ", kMaxFrameBytes, " bytes"));
  }
  if (has_answered_) {
    co_return;
  }
  if (std::exchange(is_sending_, true)) {
    throw_broken("a frame was cut short");
  }
  has_answered_ = kind == Kind::kReply || kind == Kind::kFailure;

  std::string frame{static_cast<char>(kind), static_cast<char>(stream)};
  for (const unsigned shift : {24U, 16U, 8U, 0U}) {
    frame += static_cast<char>(bytes.size() >> shift);
  }
  const bool sent = co_await stream_.write(frame.append(bytes));
  if (!sent) {
    throw_broken("the connection has broken");
  }
  is_sending_ = false;
}

Task<Frame> Link::receive() {
  co_await fill_to(kHeaderBytes);
  std::size_t size = 0;
  for (const unsigned char byte : received_.substr(2, 4)) {
    size = (size << 8U) | byte;
  }
  if (size > kMaxFrameBytes) {
    throw_broken("a frame is too large");
  }

  co_await fill_to(kHeaderBytes + size);
  Frame frame{.kind = static_cast<Kind>(received_[0]),
              .stream = static_cast<unsigned char>(received_[1]),
              .bytes = received_.substr(kHeaderBytes, size)};
  received_.erase(0, kHeaderBytes + size);
  co_return frame;
}

Task<> Link::fill_to(std::size_t size) {
  while (received_.size() < size) {
    const std::string_view piece = co_await stream_.read(buffer_);
    if (piece.empty()) {
      throw_broken("it has hung up");
    }
    received_ += piece;
  }
}

Task<> Link::pump(int source, std::size_t stream) {
  StreamBuffer buffer;
  for (auto piece = co_await buffer.read(source); !piece.empty();
       piece = co_await buffer.read(source)) {
    co_await send(Kind::kData, stream, piece);
  }
  co_await send(Kind::kEnd, stream, "");
}

Task<Frame> Link::deliver(const Fds& fds, std::optional<Duration> patience) {
  std::bitset<kMaxStreams> refused;
  while (true) {
    Task<Frame> next = patience ? within(*patience, "it has fallen silent", receive()) : receive();
    Frame frame = co_await next;
    if (frame.kind == Kind::kCall || frame.kind == Kind::kReply || frame.kind == Kind::kFailure) {
      co_return frame;
    }
    if (frame.stream >= fds.size()) {
      continue;
    }

    const int fd = fds[frame.stream].get();
    if (frame.kind == Kind::kEnd || frame.kind == Kind::kRefusal) {
      ::shutdown(fd, frame.kind == Kind::kEnd ? SHUT_WR : SHUT_RD);
    } else if (frame.kind == Kind::kData && !refused[frame.stream]) {
      const bool taken = co_await write_all(fd, frame.bytes);
      if (!taken) {
        refused.set(frame.stream);
        co_await send(Kind::kRefusal, frame.stream, "");
      }
    }
  }
}

}  // namespace cloche::cluster
