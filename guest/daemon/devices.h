// A VM's devices.
#pragma once

#include <string>

#include "cloche/fd.h"

namespace cloche::guest {

// For ext4. Without them, it would work through the whole disk in the background.
inline constexpr const char* kDiskOptions = "noinit_itable,no_prefetch_block_bitmaps";

// Mounts /dev, and loads the modules in /modules in the order of their names.
void bring_up_devices();

// It does not block.
Fd open_serial_port();

// For a drive that may have been empty when the VM was saved.
void await_medium(const std::string& device);

}  // namespace cloche::guest
