// The `guest-client` plugin: the one speaker of api/guest.proto on the host.
#include "cloche/api/guest.h"
#include "cloche/api/guest_transport.h"
#include "cloche/plugin.h"
#include "cloche/random.h"
#include "cloche/stream.h"
#include "plugins/guest-client/exec.h"
#include "plugins/guest-client/operation.h"

namespace cloche::guest_client {
namespace {

constexpr std::size_t kEntropyBytes = 64;

// Version 4, as the kernel's own boot id is.
std::string random_uuid() {
  const std::string hex = to_hex(random_bytes(16));
  return concat(hex.substr(0, 8), "-", hex.substr(8, 4), "-4", hex.substr(13, 3), "-8",
                hex.substr(17, 3), "-", hex.substr(20));
}

Task<> expect_welcome(api::Channel channel, const wire::Request& request) {
  Operation operation = co_await Operation::begin(channel, request);
  const wire::Reply reply = co_await operation.receive_reply(wire::Reply::kWelcome);

  if (reply.welcome().protocol() > kGuestProtocol) {
    throw Error(Code::kUnsupported,
                concat("the guest speaks protocol ", reply.welcome().protocol(),
                       ", and this Cloche only up to ", kGuestProtocol, "; upgrade Cloche"));
  }
}

Fd only_descriptor(Fds& fds) {
  if (fds.size() != 1) {
    throw Error(Code::kInvalidArgument, "this method takes one descriptor");
  }
  return std::move(std::exchange(fds, {}).front());
}

class GuestClient : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::guest::kInterface);
  static constexpr auto kNeeds = interfaces(api::guest_transport::kInterface);

  explicit GuestClient(const api::Setup& /*setup*/) {
    serve(api::guest::kHello, &GuestClient::hello);
    serve(api::guest::kPing, &GuestClient::ping);
    serve(api::guest::kExec, &GuestClient::exec);
    serve(api::guest::kReadFile, &GuestClient::read_file);
    serve(api::guest::kWriteFile, &GuestClient::write_file);
  }

 private:
  Task<> hello(api::Greeting greeting) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();

    wire::Request request;
    wire::Hello& hello = *request.mutable_hello();
    hello.set_protocol(kGuestProtocol);
    hello.set_entropy(random_bytes(kEntropyBytes));
    hello.set_unix_time_ns(std::chrono::nanoseconds(now).count());
    hello.set_hostname(greeting.hostname);
    hello.set_machine_id(to_hex(random_bytes(16)));
    hello.set_boot_id(random_uuid());
    hello.set_vsock_key(from_hex(greeting.vsock_key.value_or("")));
    co_await expect_welcome(greeting.channel, request);
  }

  Task<> ping(api::Channel channel) {
    wire::Request request;
    request.mutable_ping();
    co_await expect_welcome(channel, request);
  }

  Task<api::CommandResult> exec(api::GuestCommand request, Fds& streams) {
    return run_command(std::move(request), std::exchange(streams, {}));
  }

  Task<api::Transferred> read_file(api::GuestFile file, Fds& fds) {
    const Fd sink = only_descriptor(fds);
    wire::Request request;
    request.mutable_read_file()->set_path(file.path);
    Operation operation = co_await Operation::begin(file.channel, request);

    api::Transferred transferred;
    while (true) {
      const Frame frame = co_await operation.receive();
      if (frame.kind != FrameKind::kData) {
        parse_reply(frame, wire::Reply::kTransferred);
        co_return transferred;
      }

      transferred.size += std::ssize(frame.payload);
      const bool taken = co_await write_all(sink.get(), frame.payload);
      if (!taken) {
        throw Error(Code::kCancelled, "the reader of the file has gone");
      }
    }
  }

  Task<api::Transferred> write_file(api::GuestFile file, Fds& fds) {
    const Fd source = only_descriptor(fds);
    wire::Request request;
    request.mutable_write_file()->set_path(file.path);
    Operation operation = co_await Operation::begin(file.channel, request);

    const wire::Reply reply = co_await guarded(operation.receive_reply(wire::Reply::kTransferred),
                                               operation.send_stream(source.get()));
    co_return api::Transferred{.size = static_cast<std::int64_t>(reply.transferred().size())};
  }
};

}  // namespace
}  // namespace cloche::guest_client

CLOCHE_PLUGIN(cloche::guest_client::GuestClient);
