// The host's side of running a command to its end: by itself, or in a session.
#pragma once

#include "api/guest.pb.h"
#include "cloche/api/commands.h"
#include "cloche/fd.h"
#include "cloche/task.h"

namespace cloche::guest_client {

// How much of each stream a reply holds.
inline constexpr std::size_t kMaxBufferedOutput = std::size_t{1} << 20;

Task<api::CommandResult> exec(InSandbox<api::Command> call, Fds& streams);
Task<api::SessionResult> exec_in_session(InSandbox<api::SessionCommand> call);

// Without output.
api::CommandResult result_of(const wire::Exit& exit);

}  // namespace cloche::guest_client
