// The jail that every VMM gets.
#pragma once

#include <string>

#include "libs/jail/spec.schema.h"
#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm {

// It holds /usr and any /dev/kvm. `seccomp_fd` is where the VMM's descriptors have the filter.
jail::Spec confinement(const Hardware& hardware, int seccomp_fd);

// Gives the jail a file, and returns its path there, which is path_in_jail(name).
std::string grant(jail::Spec& spec, jail::Access access, const Path& source, std::string_view name);
std::string path_in_jail(std::string_view name);

inline jail::Access access_for(bool writable) {
  return writable ? jail::Access::kWrite : jail::Access::kRead;
}

// Changes when the program is replaced.
std::string identity_of(const Path& program);

}  // namespace cloche::microvm
