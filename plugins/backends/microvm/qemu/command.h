// QEMU's command line. It is apart from the driver so that the benchmark can start a bare QEMU with
// the very same machine.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plugins/backends/microvm/vm.schema.h"

namespace cloche::microvm {

inline constexpr const char* kQemuProgram = "qemu-system-x86_64";

// QEMU's files in a golden snapshot, besides the state.
inline constexpr const char* kMemoryFile = "memory";
inline constexpr const char* kDiskFile = "disk.ext4";
inline constexpr const char* kOverlayFile = "overlay.qcow2";  // Empty. Each clone takes a copy.

// The descriptors that QEMU inherits: two listening sockets, and /dev/vhost-vsock.
inline constexpr int kQmpFd = 3;
inline constexpr int kSerialFd = 4;
inline constexpr int kVsockFd = 5;

// Paths are as QEMU sees them. An empty one is left out.
struct QemuMachine {
  Hardware hardware;
  std::uint32_t context_id = 0;

  // Without a kernel it waits for a snapshot, and changes neither `memory` nor `disk`.
  std::string kernel;
  std::string initrd;
  std::string command_line;

  std::string memory;
  std::string image;
  std::string disk;
  std::string overlay;
  std::vector<std::string> drives;
};

std::vector<std::string> qemu_arguments(const QemuMachine& machine);

// QMP commands. Migration leaves out the memory, which is in its file already.
inline constexpr const char* kQmpGreet = R"({"execute":"qmp_capabilities"})";
inline constexpr const char* kQmpPrepare =
    R"({"execute":"migrate-set-capabilities","arguments":{"capabilities":[)"
    R"({"capability":"x-ignore-shared","state":true},{"capability":"events","state":true}]}})";
inline constexpr const char* kQmpTakeState =
    R"({"execute":"getfd","arguments":{"fdname":"state"}})";
inline constexpr const char* kQmpSave = R"({"execute":"migrate","arguments":{"uri":"fd:state"}})";
inline constexpr const char* kQmpLoad =
    R"({"execute":"migrate-incoming","arguments":{"uri":"fd:state"}})";

}  // namespace cloche::microvm
