// The methods of commands/1 for what runs in the background. The guest calls these jobs.
#pragma once

#include "cloche/api/commands.h"
#include "cloche/fd.h"
#include "cloche/task.h"

namespace cloche::guest_client {

Task<api::Process> start_process(InSandbox<api::Command> call);
Task<> launch(InSandbox<api::Launch> call, Fds& fds);
Task<api::Process> open_terminal(InSandbox<api::TerminalSpec> call);
Task<api::Process> open_session(InSandbox<api::SessionSpec> call);

Task<api::Processes> list_processes(InSandbox<api::ProcessFilter> call);
Task<api::Process> get_process(InSandbox<api::ProcessId> call);
Task<> remove_process(InSandbox<api::ProcessId> call);
Task<api::Process> signal_process(InSandbox<api::SignalOrder> call);
Task<> resize_terminal(InSandbox<api::TerminalSize> call);

Task<api::Log> read_log(InSandbox<api::LogQuery> call);
Task<> attach(InSandbox<api::Attachment> call, Fds& fds);
Task<api::InputPosition> write_input(InSandbox<api::InputOrder> call, Fds& fds);

}  // namespace cloche::guest_client
