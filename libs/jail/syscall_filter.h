// The system calls that a jailed program may make.
#pragma once

#include <string>

namespace cloche::jail {

// A classic BPF program. The first call compiles it, which takes milliseconds.
const std::string& seccomp_program();

}  // namespace cloche::jail
