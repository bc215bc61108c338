#include "plugins/guest-client/operation.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "cloche/api/guest_transport.h"
#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "cloche/stream.h"
#include "libs/validation/validation.h"

namespace cloche::guest_client {
namespace {

constexpr std::size_t kMaxFailureMessage = 1000;

// A guest may blame the request or itself, but it does not speak for the node.
constexpr std::array kGuestCodes{
    Code::kInvalidArgument, Code::kPermissionDenied, Code::kNotFound,  Code::kConflict,
    Code::kTooLarge,        Code::kUnsupported,      Code::kNoCapacity};

[[noreturn]] void throw_failure(const wire::Failure& failure) {
  const Code claimed = code_named(failure.code());
  const bool credible = std::ranges::find(kGuestCodes, claimed) != kGuestCodes.end();

  // It may end up on a terminal.
  const std::string message = printable(failure.message()).substr(0, kMaxFailureMessage);
  throw Error(credible ? claimed : Code::kInternal, message);
}

bool parse(const Frame& frame, google::protobuf::MessageLite& message) {
  return message.ParseFromArray(frame.payload.data(), static_cast<int>(frame.payload.size()));
}

}  // namespace

Task<Operation> Operation::begin(api::Channel channel, const wire::Request& request) {
  const std::string payload = request.SerializeAsString();
  validate_size(payload.size(), kMaxFramePayload, "the request");

  constexpr auto kConnect = api::guest_transport::kConnect;
  Message dial{.json = encode(channel)};
  Task<Message> connecting =
      call_raw(channel.transport, kConnect.interface, kConnect.name, std::move(dial));
  Message connected = co_await connecting;

  Operation operation(std::move(connected.fds.at(0)));
  co_await operation.send(FrameKind::kMessage, payload);
  co_return operation;
}

Task<Frame> Operation::receive() {
  while (true) {
    if (const std::optional<Frame> frame = decoder_.next()) {
      co_return *frame;
    }

    const std::size_t size = co_await read_some(socket_.get(), decoder_.space());
    if (size == 0) {
      throw Error(Code::kSandboxLost,
                  "the guest dropped the operation; a program in the sandbox may have killed the "
                  "process that served it");
    }
    decoder_.filled(size);
  }
}

Task<wire::Reply> Operation::receive_reply(Result expected) {
  const Frame frame = co_await receive();
  co_return parse_reply(frame, expected);
}

Task<wire::Began> Operation::receive_began() {
  const Frame frame = co_await receive();
  if (frame.kind != FrameKind::kEvent) {
    parse_reply(frame, wire::Reply::kFailure);
  }

  const wire::Event event = parse_event(frame);
  if (!event.has_began()) {
    throw_malformed();
  }
  co_return event.began();
}

Task<wire::Reply> Operation::receive_events(Result expected,
                                            std::function<void(const wire::Event&)> take) {
  while (true) {
    const Frame frame = co_await receive();
    if (frame.kind != FrameKind::kEvent) {
      co_return parse_reply(frame, expected);
    }
    take(parse_event(frame));
  }
}

Task<wire::Reply> Operation::receive_stream(Result expected, int sink) {
  while (true) {
    const Frame frame = co_await receive();
    if (frame.kind == FrameKind::kData) {
      co_await deliver(sink, frame.payload);
    } else if (frame.kind == FrameKind::kEnd) {
      ::shutdown(sink, SHUT_WR);
    } else {
      co_return parse_reply(frame, expected);
    }
  }
}

Task<> Operation::send_data(std::string_view bytes) {
  for (bool listening = true; listening && !bytes.empty();) {
    const std::string_view chunk = bytes.substr(0, kChunkSize);
    bytes.remove_prefix(chunk.size());
    listening = co_await send(FrameKind::kData, chunk);
  }
  co_await send(FrameKind::kEnd, "");
}

Task<> Operation::send_stream(int source) {
  StreamBuffer buffer;
  for (bool listening = true; listening;) {
    const std::string_view piece = co_await buffer.read(source);
    const FrameKind kind = piece.empty() ? FrameKind::kEnd : FrameKind::kData;
    const bool sent = co_await send(kind, piece);
    listening = sent && !piece.empty();
  }
}

Task<bool> Operation::send(FrameKind kind, std::string_view payload) {
  const std::string header = frame_header(kind, payload.size());
  co_return co_await write_all(socket_.get(), header, payload);
}

Task<wire::Reply> ask(api::Channel channel, wire::Request request, Result expected) {
  Operation operation = co_await Operation::begin(std::move(channel), request);
  co_return co_await operation.receive_reply(expected);
}

Task<wire::Reply> upload(api::Channel channel, wire::Request request, int source) {
  Operation operation = co_await Operation::begin(std::move(channel), request);
  co_return co_await guarded(operation.receive_reply(wire::Reply::kTransferred),
                             operation.send_stream(source));
}

Task<wire::Reply> download(api::Channel channel, wire::Request request, int sink) {
  Operation operation = co_await Operation::begin(std::move(channel), request);
  co_return co_await operation.receive_stream(wire::Reply::kTransferred, sink);
}

wire::Reply parse_reply(const Frame& frame, Result expected) {
  wire::Reply reply;
  const bool parsed = frame.kind == FrameKind::kMessage && parse(frame, reply);
  if (parsed && reply.has_failure()) {
    throw_failure(reply.failure());
  }
  if (!parsed || reply.result_case() != expected) {
    throw_malformed();
  }
  return reply;
}

wire::Event parse_event(const Frame& frame) {
  wire::Event event;
  if (!parse(frame, event)) {
    throw_malformed();
  }
  return event;
}

void throw_malformed() {
  throw Error(Code::kInternal, "the guest sent a malformed reply");
}

Task<> deliver(int sink, std::string_view bytes) {
  const bool taken = co_await write_all(sink, bytes);
  if (!taken) {
    throw Error(Code::kCancelled, "the reader has gone");
  }
}

}  // namespace cloche::guest_client
