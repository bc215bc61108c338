#include "bench/raw_port.h"

#include <unistd.h>

#include "bench/bare_qemu.h"
#include "cloche/error.h"
#include "cloche/sockets.h"
#include "plugins/backends/microvm/boot_line.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/qemu/command.h"

namespace cloche::bench {

RawPort::RawPort(const Path& golden) {
  using namespace microvm;

  const Path support_dir = this_program().parent_path();
  const Path kernel = default_cache_dir() / kKernelFolder;
  Process packer({.argv = {support_dir / "kernel/pack-initrd", kernel,
                           support_dir / "cloche-bench-init", folder_ / "initrd"},
                  .fds = {-1, -1, STDERR_FILENO}});
  if (packer.wait() != 0) {
    throw Error(Code::kInternal, "cannot pack the raw port's initrd");
  }

  auto manifest = decode<Manifest>(read_file(golden / kManifestFile));
  manifest.hardware.vsock = false;
  std::vector<std::string> argv =
      qemu_arguments({.hardware = manifest.hardware,
                      .kernel = kernel / "vmlinux",
                      .initrd = folder_ / "initrd",
                      .command_line = kernel_command_line(manifest.hardware.accelerator),
                      .image = manifest.image,
                      .layers = layers_over(golden, folder_ / "overlay")});
  argv.insert(argv.begin(), kQemuProgram);

  const Fd qmp = listen_unix(folder_ / "qmp");
  const Fd serial = listen_unix(folder_ / "serial");
  qemu_.emplace(Program{.argv = argv, .fds = {-1, -1, STDERR_FILENO, qmp.get(), serial.get()}});
  port_ = connect_unix(folder_ / "serial");
  set_blocking(port_.get(), true);

  // The guest says when it is ready.
  receive_bulk(port_.get(), -1, 1);
}

void RawPort::transfer(const PortOrder& order) const {
  write_blocking(port_.get(), {reinterpret_cast<const char*>(&order), sizeof order});
  if (order.inward) {
    send_bulk(port_.get(), order.bytes);
  }
  receive_bulk(port_.get(), -1, (order.inward ? 0 : order.bytes) + 1);
}

}  // namespace cloche::bench
