// Running programs on the host from a task. Never use these for a workload.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cloche/process.h"
#include "cloche/task.h"

namespace cloche {

// Starts the program from a worker thread, since that takes a millisecond.
Task<std::unique_ptr<Process>> start_program(Program program);

// Runs a program to its end, logging each line of its stdout as progress. If it fails, the error
// holds the end of its stderr. Stopping the task kills it. `inherited` becomes its descriptor 3.
Task<> run_program(std::vector<std::string> argv, int inherited = -1);

// The same with any descriptors. Its stdout and stderr are treated so unless they are given.
Task<> run_to_end(Program program);

}  // namespace cloche
