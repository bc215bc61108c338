// The tools that work in a sandbox.
#pragma once

#include "cloche/tools/box.h"
#include "cloche/tools/tool_plugin.h"
#include "plugins/tools/sandbox/tools.schema.h"

namespace cloche::sandbox_tools {

using tools::Answer;
using tools::Box;
using tools::Run;

// commands.cc
Task<Answer<ExecResult>> exec(Run& run, ExecArguments arguments);
Task<Answer<ProcessStatus>> start_process(Run& run, NewProcess arguments);
Task<Answer<ProcessList>> list_processes(Run& run, SandboxName arguments);
Task<Answer<Logs>> read_logs(Run& run, LogArguments arguments);
Task<Answer<ProcessStatus>> kill_process(Run& run, KillArguments arguments);

// files.cc
Task<Answer<FileContent>> read_file(Run& run, ReadArguments arguments);
Task<Answer<WrittenFile>> write_file(Run& run, WriteArguments arguments);
Task<Answer<FolderListing>> list_dir(Run& run, ListArguments arguments);

}  // namespace cloche::sandbox_tools
