// The devices and files of a Firecracker VM.
//
// A saved state holds the path of each file, and whether each drive is writable. So every jail has
// the same paths, and there are spare drives of both kinds. An unused one is an empty file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm::firecracker {

// The one folder that the VMM can write to, in the jail's folder and in its jail. It makes its two
// sockets there, and saves the state and the memory there. Nothing in it is to be trusted.
inline constexpr const char* kOwnFolder = "own";
inline constexpr const char* kApiSocket = "api.sock";
inline constexpr const char* kVsockSocket = "vsock.sock";

struct Slot {
  std::string name;
  bool writable = false;
  bool is_volume = false;
  std::optional<Path> file;
};

// In the guest's order.
std::vector<Slot> slots_of(const VmPlan& plan);
std::size_t slot_of_volume(std::size_t index, bool writable);

// What the VMM calls a file in its own folder.
std::string own_path(std::string_view name);

// Reads "1.16.1".
VmmVersion parse_version(std::string_view text);

}  // namespace cloche::microvm::firecracker
