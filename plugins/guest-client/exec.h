// The host's side of running a command.
#pragma once

#include "cloche/api/guest.h"
#include "cloche/fd.h"
#include "cloche/task.h"

namespace cloche::guest_client {

// How much of each stream a reply holds.
inline constexpr std::size_t kMaxBufferedOutput = std::size_t{1} << 20;

// `streams` is empty, or stdin, stdout and stderr.
Task<api::CommandResult> run_command(api::GuestCommand request, Fds streams);

}  // namespace cloche::guest_client
