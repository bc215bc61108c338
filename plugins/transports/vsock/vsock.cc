// The `vsock` guest transport. An address is a guest's context id.
//
// Context ids are global on a host: any process can dial one, and a dead guest's can go to another.
// So each stream starts with both sides proving that they hold the channel's key.
#include <sys/socket.h>
#include <unistd.h>

// This one must follow sys/socket.h.
#include <linux/vm_sockets.h>

#include "cloche/api/guest_transport.h"
#include "cloche/connect.h"
#include "cloche/plugin.h"
#include "cloche/stream.h"
#include "libs/crypto/crypto.h"
#include "libs/frames/frames.h"

namespace cloche {
namespace {

// The kernel's own 2 s is too short for a guest that is busy.
constexpr timeval kConnectTimeout{.tv_sec = 60};

Task<Fd> dial(std::uint32_t context_id) {
  Fd socket(check(::socket(AF_VSOCK, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                  "make a vsock socket"));
  ::setsockopt(socket.get(), AF_VSOCK, SO_VM_SOCKETS_CONNECT_TIMEOUT, &kConnectTimeout,
               sizeof kConnectTimeout);

  const sockaddr_vm address{
      .svm_family = AF_VSOCK, .svm_port = kGuestVsockPort, .svm_cid = context_id};
  const int error = co_await connect_socket(socket.get(), address);
  if (error != 0) {
    throw Error::os(error, "reach the guest over vsock", Code::kSandboxLost);
  }
  co_return socket;
}

Task<> exchange_proofs(int socket, std::string_view key) {
  std::string proof(kVsockProofSize, '\0');
  co_await write_all(socket, key.substr(0, kVsockProofSize));
  const bool answered = co_await read_exactly(socket, proof);

  if (!answered || !secrets_equal(proof, key.substr(kVsockProofSize))) {
    throw Error(Code::kSandboxLost,
                "the guest at this vsock address does not hold the sandbox's key");
  }
}

class VsockTransport : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::guest_transport::kInterface);

  explicit VsockTransport(const api::Setup& /*setup*/) {
    if (::access("/dev/vhost-vsock", R_OK | W_OK) != 0) {
      throw Error(Code::kUnsupported, concat(Error::os(errno, "use /dev/vhost-vsock").what(),
                                             ", so microVMs use the serial port; for vsock, run "
                                             "`modprobe vhost_vsock` and join the group kvm"));
    }
    serve(api::guest_transport::kConnect, &VsockTransport::connect);
  }

 private:
  Task<> connect(api::Channel channel, Fds& reply) {
    const std::int64_t context_id = parse_integer(channel.address).value_or(0);
    const std::string key = from_hex(channel.key.value_or(""));
    if (context_id <= VMADDR_CID_HOST || std::cmp_greater_equal(context_id, VMADDR_CID_ANY) ||
        key.size() != 2 * kVsockProofSize) {
      throw Error(Code::kInvalidArgument, "a vsock channel needs a guest's context id and a key");
    }

    Fd socket = co_await dial(static_cast<std::uint32_t>(context_id));
    co_await exchange_proofs(socket.get(), key);
    reply.push_back(std::move(socket));
  }
};

}  // namespace
}  // namespace cloche

CLOCHE_PLUGIN(cloche::VsockTransport);
