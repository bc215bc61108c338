// The `vsock-unix` guest transport: vsock as Firecracker offers it, behind a Unix socket.
//
// A snapshot resets every vsock connection, even in the VM that goes on running. So streams are not
// connections. They share one, which is parked for a snapshot and made anew afterwards.
#include "libs/mux/link_transport.h"
#include "plugins/transports/vsock-unix/handshake.h"

namespace cloche {
namespace {

constexpr Duration kLongestDelay = std::chrono::milliseconds(20);

class VsockUnixTransport : public mux::LinkTransport {
 public:
  explicit VsockUnixTransport(const api::Setup& /*setup*/) : LinkTransport(Saving::kResetsIt) {}

 protected:
  // The VMM hangs up while the guest does not listen, and nothing tells when it does.
  Task<Fd> establish(std::string address, Fd socket) override {
    for (Duration delay = std::chrono::microseconds(500);;
         delay = std::min(2 * delay, kLongestDelay)) {
      const bool accepted = co_await vsock_unix::shake_hands(socket.get());
      if (accepted) {
        co_return socket;
      }
      co_await sleep_for(delay);
      socket = dial(address);
    }
  }
};

}  // namespace
}  // namespace cloche

CLOCHE_PLUGIN(cloche::VsockUnixTransport);
