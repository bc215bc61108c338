// The host's end of one operation's stream. Whatever comes from it is a hostile party's word.
#pragma once

#include <cstdint>
#include <functional>

#include "api/guest.pb.h"
#include "cloche/call.h"
#include "cloche/fd.h"
#include "cloche/task.h"
#include "libs/frames/frames.h"

namespace cloche::guest_client {

using Result = wire::Reply::ResultCase;

// Destroying it cancels the operation in the guest.
class Operation {
 public:
  static Task<Operation> begin(api::Channel channel, const wire::Request& request);

  explicit Operation(Fd socket) : socket_(std::move(socket)) {}

  // Valid until the next one. Throws kSandboxLost if the stream ends.
  Task<Frame> receive();

  // Each reads the next frame as that, or throws the guest's Failure.
  Task<wire::Reply> receive_reply(Result expected);
  Task<wire::Began> receive_began();

  // Gives each event to `take`, up to the reply.
  Task<wire::Reply> receive_events(Result expected, std::function<void(const wire::Event&)> take);

  // Copies data to `sink` up to the reply. At the end of data, it shuts `sink` for writing.
  Task<wire::Reply> receive_stream(Result expected, int sink);

  // Each sends data and then its end. If the guest stops listening, its reply will say why.
  Task<> send_data(std::string_view bytes);
  Task<> send_stream(int source);

 private:
  Task<bool> send(FrameKind kind, std::string_view payload);

  Fd socket_;
  FrameDecoder decoder_;
};

// Whole operations: with no data, with all of `source` as data, and with the data going to `sink`.
Task<wire::Reply> ask(api::Channel channel, wire::Request request, Result expected);
Task<wire::Reply> upload(api::Channel channel, wire::Request request, int source);
Task<wire::Reply> download(api::Channel channel, wire::Request request, int sink);

// Throws the guest's Failure, and refuses anything else that is not the reply expected.
wire::Reply parse_reply(const Frame& frame, Result expected);
wire::Event parse_event(const Frame& frame);
[[noreturn]] void throw_malformed();

// Throws kCancelled if whoever was to read it has gone.
Task<> deliver(int sink, std::string_view bytes);

}  // namespace cloche::guest_client
