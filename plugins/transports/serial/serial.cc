// The `serial` guest transport: many streams over a VM's one virtio-serial port, or a container's
// stdin and stdout. An address is the path of the socket that is joined to those.
#include "libs/mux/link_transport.h"

namespace cloche {
namespace {

class SerialTransport : public mux::LinkTransport {
 public:
  explicit SerialTransport(const api::Setup& /*setup*/) : LinkTransport(Saving::kKeepsIt) {}
};

}  // namespace
}  // namespace cloche

CLOCHE_PLUGIN(cloche::SerialTransport);
