#include "libs/mux/multiplexer.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cloche/error.h"
#include "libs/frames/frames.h"

namespace cloche::mux {
namespace {

constexpr std::uint32_t kLinkId = 0;

// Streams stop adding to the link's queue here, which bounds the delay that bulk data causes.
constexpr std::size_t kQueueTarget = 2 * kMaxPayload;

// Only a peer that never reads can make the queue this long.
constexpr std::size_t kMaxQueue = 2 * kMaxStreams * kMaxPayload;

// A virtio port takes 32 KiB a write, and a packet that is a little longer would need two.
constexpr std::size_t kBulkPayload = kMaxPayload - kHeaderSize - 1;

// It gives one page a read.
constexpr int kLinkReadsPerStep = 16;

[[noreturn]] void violation(std::string_view what) {
  throw Error(Code::kInternal, concat("the other end of the serial link ", what));
}

}  // namespace

Multiplexer::Multiplexer(Fd link, Acceptor acceptor)
    : epoll_(check(::epoll_create1(EPOLL_CLOEXEC), "make an epoll set")),
      link_{.readable = false, .writable = false},
      acceptor_(std::move(acceptor)) {
  if (link) {
    relink(std::move(link));
  }
  if (is_host()) {
    outbound_.append(decoder_.begin_epoch());
  }
}

void Multiplexer::relink(Fd link, Fd output) {
  link_ = {.fd = std::move(link)};
  output_ = std::move(output);
  watch(link_.fd.get(), kLinkId);
  if (output_) {
    watch(output_.get(), kLinkId);
  }
  if (!is_host() || is_parked()) {
    parking_ = Parking::kNone;
  }
}

void Multiplexer::park() {
  if (parking_ == Parking::kNone) {
    send_park();

    // This makes fd() readable, for whoever calls step().
    ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, link_.fd.get(), nullptr);
    if (link_.fd) {
      watch(link_.fd.get(), kLinkId);
    }
  }
}

void Multiplexer::send_park() {
  append_packet(outbound_, {.kind = Kind::kPark});
  before_park_ = outbound_.size();
  parking_ = Parking::kBegun;
}

Activity Multiplexer::step() {
  progressed_ = false;
  collect_events();
  read_link();

  const bool link_has_room = outbound_.size() < kQueueTarget;
  for (auto next = streams_.begin(); next != streams_.end();) {
    next = serve(next->first, next->second, link_has_room) ? std::next(next) : streams_.erase(next);
  }
  write_link();

  if (ended_) {
    return Activity::kEnded;
  }
  return progressed_ ? Activity::kBusy : Activity::kIdle;
}

Fd Multiplexer::open() {
  if (streams_.size() >= kMaxStreams) {
    throw Error(Code::kNoCapacity,
                concat("the sandbox is at its limit of ", kMaxStreams, " operations at once"));
  }

  do {
    ++last_id_;
  } while (last_id_ == kLinkId || streams_.contains(last_id_));

  auto [ours, theirs] = make_socket_pair();
  add_stream(last_id_, std::move(ours));
  append_packet(outbound_, {.kind = Kind::kOpen, .stream = last_id_});
  return std::move(theirs);
}

void Multiplexer::watch(int fd, std::uint32_t stream) {
  epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, .data = {.u32 = stream}};
  check(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event), "watch a stream");
}

void Multiplexer::add_stream(std::uint32_t id, Fd socket) {
  watch(socket.get(), id);
  streams_[id].local.fd = std::move(socket);
}

void Multiplexer::collect_events() {
  std::array<epoll_event, kMaxStreams + 1> events;  // NOLINT(*-member-init): an output
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), 0);

  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    const std::uint32_t id = event.data.u32;
    const auto stream = streams_.find(id);
    if (id == kLinkId || stream != streams_.end()) {
      Endpoint& endpoint = id == kLinkId ? link_ : stream->second.local;
      endpoint.readable |= (event.events & (EPOLLIN | EPOLLHUP | EPOLLERR)) != 0;
      endpoint.writable |= (event.events & (EPOLLOUT | EPOLLHUP | EPOLLERR)) != 0;
      endpoint.hung_up |= id != kLinkId && (event.events & (EPOLLHUP | EPOLLRDHUP)) != 0;
    }
  }
}

void Multiplexer::read_link() {
  for (int reads = 0; link_.readable && reads < kLinkReadsPerStep; ++reads) {
    const std::span<char> space = decoder_.space();
    const ssize_t size = ::read(link_.fd.get(), space.data(), space.size());
    if (size <= 0) {
      // A guest's port reads as ended between hosts, and for a moment after one has come.
      link_.hung_up = size == 0 || errno != EAGAIN;
      ended_ = is_host() && link_.hung_up;
      link_.readable = false;
      return;
    }

    progressed_ = true;
    decoder_.filled(size);
    while (const std::optional<Packet> packet = decoder_.next()) {
      receive(*packet);
    }
  }
}

void Multiplexer::write_link() {
  const auto sendable = [this] {
    return parking_ == Parking::kNone ? outbound_.size() : before_park_;
  };
  while (link_.writable && sendable() > 0) {
    const int fd = output_ ? output_.get() : link_.fd.get();
    const std::size_t size =
        std::max<ssize_t>(::write(fd, outbound_.bytes().data(), sendable()), 0);
    link_.writable = size > 0;
    progressed_ |= size > 0;
    outbound_.drop(size);
    before_park_ -= std::min(size, before_park_);
  }

  if (outbound_.size() > kMaxQueue) {
    violation("has stopped reading");
  }
}

void Multiplexer::receive(const Packet& packet) {
  if (packet.kind == Kind::kSync) {
    if (!is_host()) {
      streams_.clear();
      outbound_ = {};
      parking_ = Parking::kNone;
      append_packet(outbound_, packet);
    }
    return;
  }
  if (packet.kind == Kind::kPark) {
    if (!is_host()) {
      send_park();
    } else if (parking_ == Parking::kBegun && before_park_ == 0) {
      parking_ = Parking::kDone;
      link_ = {.readable = false, .writable = false};
    } else {
      violation("parked it unasked");
    }
    return;
  }
  if (packet.kind == Kind::kOpen) {
    accept(packet.stream);
    return;
  }

  // Packets for a stream that we have closed may still have been on their way.
  const auto found = streams_.find(packet.stream);
  if (found == streams_.end()) {
    return;
  }

  Stream& stream = found->second;
  if (packet.kind == Kind::kClose) {
    stream.peer_closed = true;
  } else if (packet.kind == Kind::kData) {
    stream.inbound.append(packet.payload);
  } else if (packet.payload.size() == sizeof(std::uint32_t)) {
    stream.credit += read_u32(packet.payload);
  }

  if (stream.inbound.size() + stream.delivered > kWindow || stream.credit > kWindow) {
    violation(concat("overran a stream's window of ", kWindow, " bytes"));
  }
}

void Multiplexer::accept(std::uint32_t id) {
  if (is_host() || id == kLinkId || streams_.contains(id)) {
    violation("opened a stream that it may not");
  }

  try {
    add_stream(id, acceptor_());
  } catch (const Error&) {
    append_packet(outbound_, {.kind = Kind::kClose, .stream = id});
  }
}

// Moves a stream's bytes both ways. False once it is over.
bool Multiplexer::serve(std::uint32_t id, Stream& stream, bool link_has_room) {
  deliver(id, stream);
  if (stream.peer_closed) {
    return is_host() && !stream.inbound.empty();
  }

  const bool aborted = is_host() && stream.local.hung_up;
  if (aborted || (link_has_room && !forward(id, stream))) {
    append_packet(outbound_, {.kind = Kind::kClose, .stream = id});
    return false;
  }
  return true;
}

void Multiplexer::deliver(std::uint32_t id, Stream& stream) {
  if (stream.local.writable && !stream.inbound.empty()) {
    const ssize_t size = ::send(stream.local.fd.get(), stream.inbound.bytes().data(),
                                stream.inbound.size(), MSG_NOSIGNAL);
    if (size < 0 && errno == EAGAIN) {
      stream.local.writable = false;
      return;
    }

    // If the reader has gone, what it wrote before may still have to be forwarded.
    const std::size_t taken = size < 0 ? stream.inbound.size() : size;
    stream.inbound.drop(taken);
    stream.delivered += taken;
    progressed_ = true;
  }

  if (stream.delivered >= kWindow / 4) {
    std::string amount;
    append_u32(amount, static_cast<std::uint32_t>(std::exchange(stream.delivered, 0)));
    append_packet(outbound_, {.kind = Kind::kCredit, .stream = id, .payload = amount});
  }
}

// False at the end of what the local socket has to send.
bool Multiplexer::forward(std::uint32_t id, Stream& stream) {
  if (!stream.local.readable || stream.credit == 0) {
    return true;
  }

  const std::span<char> space = payload_space(outbound_, std::min(stream.credit, kBulkPayload));
  const ssize_t size = ::read(stream.local.fd.get(), space.data(), space.size());
  if (size < 0 && errno == EAGAIN) {
    stream.local.readable = false;
    return true;
  }
  if (size <= 0) {
    return false;
  }

  stream.credit -= size;
  seal_packet(outbound_, Kind::kData, id, size);
  progressed_ = true;
  return true;
}

}  // namespace cloche::mux
