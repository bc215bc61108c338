// cloche-bench-init: the whole guest of the raw port's baseline. It takes each PortOrder from the
// serial port, carries it out, and answers with one byte.
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "bench/bulk.h"
#include "cloche/error.h"
#include "cloche/files.h"
#include "guest/daemon/devices.h"

namespace cloche::bench {
namespace {

void serve(const Fd& port) {
  PortOrder order{};
  if (::read(port.get(), &order, sizeof order) != sizeof order) {
    throw Error(Code::kCancelled, "the host has gone");
  }

  if (order.inward) {
    const Fd file = order.with_file ? open_file("/disk/bulk", O_WRONLY | O_CREAT) : Fd();
    receive_bulk(port.get(), file.get(), order.bytes);
  } else {
    const Fd file = order.with_file ? open_file("/disk/bulk", O_RDONLY) : Fd();
    file ? receive_bulk(file.get(), port.get(), order.bytes) : send_bulk(port.get(), order.bytes);
  }
  write_blocking(port.get(), "!");
  if (order.with_file && !order.inward) {
    ::unlink("/disk/bulk");
  }
}

}  // namespace
}  // namespace cloche::bench

int main() {
  using namespace cloche;
  try {
    guest::bring_up_devices();
    const Fd port = guest::open_serial_port();
    set_blocking(port.get(), true);
    ::mkdir("/disk", 0700);
    check(::mount("/dev/vdb", "/disk", "ext4", MS_NOATIME, guest::kDiskOptions), "mount the disk");
    write_blocking(port.get(), "!");
    while (true) {
      bench::serve(port);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cloche-bench-init: %s\n", error.what());
    return 1;
  }
}
