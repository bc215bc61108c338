#include "guest/daemon/host_stream.h"

#include <poll.h>
#include <unistd.h>

#include "cloche/error.h"

namespace cloche::guest {
namespace {

// The API's code for a failed system call on something that the caller named.
Code code_for(const Error& error) {
  switch (error.os_error()) {
    case ENOENT:
      return Code::kNotFound;
    case EACCES:
    case EPERM:
    case EROFS:
      return Code::kPermissionDenied;
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
      return Code::kInvalidArgument;
    case EBUSY:
      return Code::kConflict;
    case ENOSPC:
    case EFBIG:
      return Code::kTooLarge;
    case EAGAIN:
    case ENOMEM:
      return Code::kNoCapacity;
    default:
      return Code::kInternal;
  }
}

wire::Reply failure_reply(const Error& error) {
  wire::Reply reply;
  const Code code = error.code() == Code::kInternal ? code_for(error) : error.code();
  reply.mutable_failure()->set_code(std::string(name_of(code)));
  reply.mutable_failure()->set_message(error.what());
  return reply;
}

}  // namespace

void throw_host_has_gone() {
  throw Error(Code::kCancelled, "the host closed the stream");
}

void HostStream::answer(const std::function<wire::Reply(const wire::Request&)>& perform) {
  wire::Reply reply;
  try {
    const Frame frame = receive();
    wire::Request request;
    if (frame.kind != FrameKind::kMessage ||
        !request.ParseFromArray(frame.payload.data(), static_cast<int>(frame.payload.size()))) {
      throw Error(Code::kInvalidArgument, "the stream did not begin with a request");
    }
    reply = perform(request);
  } catch (...) {
    reply = failure_reply(Error::current());
  }

  try {
    send(FrameKind::kMessage, reply.SerializeAsString());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell.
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

void HostStream::send(FrameKind kind, std::string_view payload) {
  queue(kind, payload);
  for (try_flush(); has_unsent(); try_flush()) {
    wait_for(POLLOUT);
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

void HostStream::try_flush() {
  const ssize_t size = ::write(fd(), unsent_.data(), unsent_.size());
  if (size >= 0) {
    unsent_.erase(0, size);
  } else if (errno != EAGAIN) {
    throw_host_has_gone();
  }
}

void HostStream::wait_for(short events) const {
  pollfd waiting{.fd = fd(), .events = static_cast<short>(events | POLLRDHUP)};
  ::poll(&waiting, 1, -1);
}

}  // namespace cloche::guest
