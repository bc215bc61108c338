// The host's end of one operation's stream. Whatever comes from it is a hostile party's word.
#pragma once

#include <cstdint>

#include "api/guest.pb.h"
#include "cloche/api/common.h"
#include "cloche/fd.h"
#include "cloche/task.h"
#include "libs/frames/frames.h"

namespace cloche::guest_client {

// Destroying it cancels the operation in the guest.
class Operation {
 public:
  static Task<Operation> begin(api::Channel channel, const wire::Request& request);

  explicit Operation(Fd socket) : socket_(std::move(socket)) {}

  // Valid until the next one. Throws kSandboxLost if the stream ends.
  Task<Frame> receive();

  // Reads the next frame as the reply.
  Task<wire::Reply> receive_reply(wire::Reply::ResultCase expected);

  // Each sends data and then its end. If the guest stops listening, its reply will say why.
  Task<> send_data(std::string_view bytes);
  Task<> send_stream(int source);

 private:
  Task<bool> send(FrameKind kind, std::string_view payload);

  Fd socket_;
  FrameDecoder decoder_;
};

// Throws the guest's Failure, and refuses anything else that is not the reply expected.
wire::Reply parse_reply(const Frame& frame, wire::Reply::ResultCase expected);

}  // namespace cloche::guest_client
