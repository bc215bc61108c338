#include "plugins/backends/microvm/qemu/vhost_vsock.h"

// The legacy half of the ring header is not valid C++.
#define VIRTIO_RING_NO_LEGACY

#include <fcntl.h>
#include <linux/vhost.h>
#include <sys/ioctl.h>

#include "cloche/error.h"
#include "cloche/files.h"
#include "cloche/random.h"

namespace cloche::microvm {

VhostVsock open_vhost_vsock() {
  // Above the small ids that people give their own VMs.
  constexpr std::uint32_t kFirstId = 1U << 20U;
  constexpr std::uint32_t kIds = 1U << 30U;

  Fd device = open_file("/dev/vhost-vsock", O_RDWR);
  while (true) {
    const std::uint64_t id = kFirstId + random_number() % kIds;
    const int result = ::ioctl(device.get(), VHOST_VSOCK_SET_GUEST_CID, &id);
    if (result == 0 || errno != EADDRINUSE) {
      check(result, "take a vsock address");
      return {.device = std::move(device), .context_id = static_cast<std::uint32_t>(id)};
    }
  }
}

}  // namespace cloche::microvm
