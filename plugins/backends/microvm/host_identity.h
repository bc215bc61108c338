// What snapshots and the KVM probe depend on in the host.
#pragma once

#include <string>

namespace cloche::microvm {

// The CPU's model and features, and the kernel's release.
const std::string& host_identity();

// The CPU's maker, and those of its features that programs choose their code by, with spaces
// between. The rest come and go with microcode and kernel updates, which must not strand snapshots.
const std::string& instruction_sets();

}  // namespace cloche::microvm
