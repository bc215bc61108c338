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

// See private_memory.c.
inline constexpr const char* kShimFile = "cloche-qemu-shim.so";
inline constexpr const char* kShimVariable = "CLOCHE_PRIVATE_FILE";

// What QMP calls the writable disk, and with a number each of its layers.
inline constexpr const char* kDiskDrive = "disk";
inline constexpr const char* kLayerNode = "layer";

// The descriptors that QEMU inherits: two listening sockets, and /dev/vhost-vsock.
inline constexpr int kQmpFd = 3;
inline constexpr int kSerialFd = 4;
inline constexpr int kVsockFd = 5;

struct QemuVolume {
  std::string path;
  bool writable = false;
};

// Paths are as QEMU sees them. An empty one is left out.
struct QemuMachine {
  Hardware hardware;
  std::uint32_t context_id = 0;

  // Without a kernel it waits for a saved state.
  std::string kernel;
  std::string initrd;
  std::string command_line;

  std::string memory;
  std::string image;
  std::vector<std::string> layers;  // A raw file, then qcow2 files. Only the last is written to.
  std::vector<std::string> drives;
  std::vector<QemuVolume> volumes;
};

std::vector<std::string> qemu_arguments(const QemuMachine& machine);

// The command that makes an empty layer.
std::vector<std::string> overlay_command(const std::string& path, std::int64_t bytes);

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
