// Turns the keeper's child into the jailed program.
#pragma once

#include "libs/jail/keeper/cgroups.h"
#include "libs/jail/keeper/user_namespace.h"

namespace cloche::jail {

// `output` becomes its stdout and stderr. If any step fails, it says why there and exits.
[[noreturn]] void confine_and_exec(Spec spec, const Cgroups& cgroups, const UserNamespace& users,
                                   int output) noexcept;

}  // namespace cloche::jail
