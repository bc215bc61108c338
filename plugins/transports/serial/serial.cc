// The `serial` guest transport: many streams over a VM's one virtio-serial port. An address is the
// path of the socket that the VMM joins to that port. A link is made on first use, and lasts until
// the VMM closes it or the guest breaks the protocol.
#include <map>

#include "cloche/api/guest_transport.h"
#include "cloche/plugin.h"
#include "cloche/sockets.h"
#include "libs/mux/multiplexer.h"

namespace cloche {
namespace {

class SerialTransport : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::guest_transport::kInterface);

  explicit SerialTransport(const api::Setup& /*setup*/) {
    serve(api::guest_transport::kConnect, &SerialTransport::connect);
  }

 private:
  using Links = std::map<std::string, mux::Multiplexer>;

  Task<> connect(api::Channel channel, Fds& reply) {
    auto link = links_.find(channel.address);
    if (link == links_.end()) {
      link = links_.try_emplace(channel.address, dial(channel.address)).first;
      tasks().spawn(run(link));
    }
    reply.push_back(link->second.open());
    co_return;
  }

  static Fd dial(const std::string& address) {
    try {
      return connect_unix(address);
    } catch (const Error& error) {
      throw Error::os(error.os_error(), "reach the guest's serial port", Code::kSandboxLost);
    }
  }

  Task<> run(Links::iterator link) {
    mux::Multiplexer& multiplexer = link->second;
    try {
      for (auto activity = mux::Activity::kBusy; activity != mux::Activity::kEnded;
           activity = multiplexer.step()) {
        Task<> pause = activity == mux::Activity::kBusy ? yield() : readable(multiplexer.fd());
        co_await pause;
      }
    } catch (const Error& error) {
      log(error.code() == Code::kCancelled ? CLOCHE_LOG_DEBUG : CLOCHE_LOG_WARNING, "closing ",
          link->first, ": ", error.what());
    }
    links_.erase(link);
  }

  Links links_;
};

}  // namespace
}  // namespace cloche

CLOCHE_PLUGIN(cloche::SerialTransport);
