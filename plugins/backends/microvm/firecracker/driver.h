// The VMM driver for Firecracker, which needs KVM.
#pragma once

#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm::firecracker {

inline constexpr const char* kTransport = "vsock-unix";
inline constexpr std::int64_t kMaxCpus = 32;

constexpr bool can_run(const api::Shape& shape) {
  return shape.cpus <= kMaxCpus;
}

// `program` is a path, or a name to look for.
std::unique_ptr<VmmDriver> make_driver(const std::string& program);

}  // namespace cloche::microvm::firecracker
