#include "guest/daemon/host_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "cloche/sockets.h"

namespace cloche::guest {
namespace {

constexpr auto kLookInterval = std::chrono::milliseconds(50);

// The API's code for a failed system call on something that the caller named.
Code code_for(const Error& error) {
  switch (error.os_error()) {
    case ENOENT:
      return Code::kNotFound;
    case EACCES:
    case EPERM:
    case EROFS:
      return Code::kPermissionDenied;
    case EINVAL:
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case EXDEV:
      return Code::kInvalidArgument;
    case EBUSY:
    case EEXIST:
    case ENOTEMPTY:
      return Code::kConflict;
    case ENOSPC:
    case EFBIG:
      return Code::kTooLarge;
    case EAGAIN:
    case EMFILE:
    case ENOMEM:
      return Code::kNoCapacity;
    default:
      return Code::kInternal;
  }
}

}  // namespace

void HostStream::hand_over(const wire::Request& request, int socket) {
  const std::string bytes =
      concat(encode_frame(FrameKind::kMessage, request.SerializeAsString()), decoder_.unread());
  send_with_fd(socket, "s", fd());
  socket_.close();
  write_blocking(socket, bytes);
}

std::optional<HostStream> HostStream::take_over(int socket) {
  set_blocking(socket, true);
  HostStream stream(receive_fd(socket));
  if (!stream.socket_) {
    return std::nullopt;
  }
  while (const std::size_t size = read_blocking(socket, stream.decoder_.space())) {
    stream.decoder_.filled(size);
  }
  return stream;
}

wire::Request HostStream::receive_request() {
  const Frame frame = receive();
  wire::Request request;
  if (frame.kind != FrameKind::kMessage ||
      !request.ParseFromArray(frame.payload.data(), static_cast<int>(frame.payload.size()))) {
    throw Error(Code::kInvalidArgument, "the stream did not begin with a request");
  }
  return request;
}

std::string_view HostStream::receive_data() {
  Frame frame = receive();
  while (frame.kind != FrameKind::kEnd && frame.payload.empty()) {
    frame = receive();
  }
  return frame.payload;
}

void HostStream::send(FrameKind kind, std::string_view payload) {
  unsent_ += frame_header(kind, payload.size());
  Parts parts{unsent_, payload};
  while (!parts[0].empty() || !parts[1].empty()) {
    await_room(write_parts(fd(), parts));
  }
  unsent_.clear();
}

void HostStream::send_from_pipe(const Fd& pipe, std::size_t size) {
  while (size > 0) {
    std::size_t left = std::min(size, kBulkChunkSize);
    size -= left;
    unsent_ += frame_header(FrameKind::kData, left);
    flush();

    while (left > 0) {
      const ssize_t moved = ::splice(pipe.get(), nullptr, fd(), nullptr, left, 0);
      await_room(moved);
      left -= std::max<ssize_t>(moved, 0);
    }
  }
}

void HostStream::flush() {
  for (try_flush(); has_unsent(); try_flush()) {
    wait_for(POLLOUT);
  }
}

void HostStream::report(const wire::Event& event) {
  queue(FrameKind::kEvent, event.SerializeAsString());
  if (unsent_.size() >= kChunkSize) {
    flush();
  }
}

void HostStream::finish(const wire::Reply& reply) noexcept {
  try {
    send(FrameKind::kMessage, reply.SerializeAsString());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell.
  }
}

void HostStream::require_open() {
  if (const Clock::time_point now = Clock::now(); now >= next_look_) {
    next_look_ = now + kLookInterval;
    pollfd state{.fd = fd(), .events = POLLRDHUP};
    if (poll_streams({&state, 1}, 0) == 1 && has_hung_up(state.revents)) {
      throw_host_has_gone();
    }
  }
}

std::optional<Frame> HostStream::try_receive() {
  while (true) {
    if (const std::optional<Frame> frame = decoder_.next()) {
      return frame;
    }

    const std::span<char> space = decoder_.space();
    const ssize_t size = ::read(fd(), space.data(), space.size());
    if (size < 0 && errno == EAGAIN) {
      return std::nullopt;
    }
    if (size <= 0) {
      throw_host_has_gone();
    }
    decoder_.filled(size);
  }
}

void HostStream::queue_began(std::uint64_t offset) {
  wire::Event event;
  event.mutable_began()->set_offset(offset);
  queue(FrameKind::kEvent, event.SerializeAsString());
}

void HostStream::try_flush() {
  const ssize_t size = has_unsent() ? ::write(fd(), unsent_.data(), unsent_.size()) : 0;
  if (size >= 0) {
    unsent_.erase(0, size);
  } else if (errno != EAGAIN) {
    throw_host_has_gone();
  }
}

Frame HostStream::receive() {
  while (true) {
    if (const std::optional<Frame> frame = try_receive()) {
      return *frame;
    }
    wait_for(POLLIN);
  }
}

void HostStream::await_room(ssize_t written) const {
  if (written < 0 && errno != EAGAIN) {
    throw_host_has_gone();
  }
  if (written < 0) {
    wait_for(POLLOUT);
  }
}

void HostStream::wait_for(short events) const {
  pollfd waiting{.fd = fd(), .events = static_cast<short>(events | POLLRDHUP)};
  poll_streams({&waiting, 1}, -1);
}

void throw_host_has_gone() {
  throw Error(Code::kCancelled, "the host closed the stream");
}

void throw_too_old() {
  throw Error(Code::kUnsupported, "this sandbox's daemon is too old for the operation");
}

int patience_ms(std::optional<Clock::time_point> deadline) {
  if (!deadline) {
    return -1;
  }
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT32_MAX));
}

std::optional<Clock::time_point> deadline_in(std::uint64_t timeout_ms) {
  if (timeout_ms == 0) {
    return std::nullopt;
  }
  return Clock::now() + std::chrono::milliseconds(timeout_ms);
}

wire::Reply done() {
  wire::Reply reply;
  reply.mutable_done();
  return reply;
}

wire::Reply failure_reply(const Error& error) {
  wire::Reply reply;
  const Code code = error.code() == Code::kInternal ? code_for(error) : error.code();
  reply.mutable_failure()->set_code(std::string(name_of(code)));
  reply.mutable_failure()->set_message(error.what());
  return reply;
}

}  // namespace cloche::guest
