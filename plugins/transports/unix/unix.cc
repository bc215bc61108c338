// The `unix` guest transport. An address is the path of a socket that the guest listens on.
#include "cloche/api/guest_transport.h"
#include "cloche/plugin.h"
#include "cloche/sockets.h"

namespace cloche {
namespace {

class UnixTransport : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::guest_transport::kInterface);

  explicit UnixTransport(const api::Setup& /*setup*/) {
    serve(api::guest_transport::kConnect, &UnixTransport::connect);
  }

 private:
  Task<> connect(api::Channel channel, Fds& reply) {
    try {
      reply.push_back(connect_unix(channel.address));
    } catch (const Error& error) {
      const bool gone = error.os_error() == ENOENT || error.os_error() == ECONNREFUSED;
      throw Error::os(error.os_error(), "reach the guest",
                      gone ? Code::kSandboxLost : Code::kNoCapacity);
    }
    co_return;
  }
};

}  // namespace
}  // namespace cloche

CLOCHE_PLUGIN(cloche::UnixTransport);
