// What snapshots and the KVM probe depend on in the host.
#pragma once

#include <string>

namespace cloche::microvm {

// The CPU's model and features, and the kernel's release.
const std::string& host_identity();

}  // namespace cloche::microvm
