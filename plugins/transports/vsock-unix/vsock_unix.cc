// The `vsock-unix` guest transport: vsock as Firecracker offers it, behind a Unix socket.
//
// A snapshot resets every vsock connection, even in the VM that goes on running. So streams are not
// connections. They share one, which is parked for a snapshot and made anew afterwards.
#include "cloche/stream.h"
#include "libs/frames/frames.h"
#include "libs/mux/link_transport.h"

namespace cloche {
namespace {

constexpr std::size_t kMaxAnswerBytes = 32;
constexpr Duration kLongestDelay = std::chrono::milliseconds(20);

// The answer is "OK PORT", and the guest's own bytes may follow it at once.
Task<bool> shake_hands(int socket) {
  const std::string request = concat("CONNECT ", kGuestVsockPort, "\n");
  co_await write_all(socket, request);

  std::string answer;
  for (char letter = 0; letter != '\n' && answer.size() < kMaxAnswerBytes; answer += letter) {
    const bool more = co_await read_exactly(socket, std::span(&letter, 1));
    if (!more) {
      co_return false;
    }
  }
  co_return answer.starts_with("OK ");
}

class VsockUnixTransport : public mux::LinkTransport {
 public:
  explicit VsockUnixTransport(const api::Setup& /*setup*/) : LinkTransport(Saving::kResetsIt) {}

 protected:
  // The VMM hangs up while the guest does not listen, and nothing tells when it does.
  Task<Fd> establish(std::string address, Fd socket) override {
    for (Duration delay = std::chrono::microseconds(500);;
         delay = std::min(2 * delay, kLongestDelay)) {
      const bool accepted = co_await shake_hands(socket.get());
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
