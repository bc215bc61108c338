// Runs a command, relaying its streams until its first process ends.
//
// A timeout or a closed stream kills all that the command started. If it ends by itself, what it
// left in the background lives on.
#pragma once

#include "guest/daemon/resident.h"

namespace cloche::guest {

wire::Reply run_command(const wire::Exec& command, const Errand& errand);

}  // namespace cloche::guest
