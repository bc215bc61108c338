// The system calls that a jailed program may make.
#pragma once

#include <string>

namespace cloche::jail {

// A classic BPF program. The first call compiles it, which takes milliseconds.
const std::string& seccomp_program();

// The same, for a jail that can write to a folder of the host's. It forbids set-id
// bits, with which a program left there would run as the operator.
const std::string& seccomp_program_without_set_id();

}  // namespace cloche::jail
