#include "plugins/guest-client/operation.h"

#include <algorithm>
#include <array>

#include "cloche/api/guest_transport.h"
#include "cloche/call.h"
#include "cloche/stream.h"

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

}  // namespace

Task<Operation> Operation::begin(api::Channel channel, const wire::Request& request) {
  const std::string payload = request.SerializeAsString();
  if (payload.size() > kMaxFramePayload) {
    throw Error(Code::kTooLarge, concat("the request takes ", payload.size(),
                                        " bytes, and the limit is ", kMaxFramePayload));
  }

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

Task<wire::Reply> Operation::receive_reply(wire::Reply::ResultCase expected) {
  const Frame frame = co_await receive();
  co_return parse_reply(frame, expected);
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
  std::string buffer(kChunkSize, '\0');
  for (bool listening = true; listening;) {
    const std::size_t size = co_await read_some(source, buffer);
    const FrameKind kind = size == 0 ? FrameKind::kEnd : FrameKind::kData;
    const bool sent = co_await send(kind, std::string_view(buffer).substr(0, size));
    listening = sent && size != 0;
  }
}

Task<bool> Operation::send(FrameKind kind, std::string_view payload) {
  const std::string frame = encode_frame(kind, payload);
  co_return co_await write_all(socket_.get(), frame);
}

wire::Reply parse_reply(const Frame& frame, wire::Reply::ResultCase expected) {
  wire::Reply reply;
  const bool parsed =
      frame.kind == FrameKind::kMessage &&
      reply.ParseFromArray(frame.payload.data(), static_cast<int>(frame.payload.size()));
  if (parsed && reply.has_failure()) {
    throw_failure(reply.failure());
  }
  if (!parsed || reply.result_case() != expected) {
    throw Error(Code::kInternal, "the guest sent a malformed reply");
  }
  return reply;
}

}  // namespace cloche::guest_client
