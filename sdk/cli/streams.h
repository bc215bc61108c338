// Joining our own stdin, stdout, stderr and exit code to a workload's.
#pragma once

#include <string>

#include "cloche/client.h"

namespace cloche::cli {

// Our stdin, or -1 if we must not read it.
int own_input();

void write_output(std::string_view bytes);
void write_error_output(std::string_view bytes);

// Also explains an end that the workload could not.
int exit_code_for(api::Outcome outcome, std::int64_t exit_code);

// Runs `work`, which writes a workload's output. If the reader leaves, as `head` does, we unwind
// and so clean up, and the exit code is that of SIGPIPE.
int while_output_is_read(const std::function<int()>& work);

int run_attached(Client& client, const std::string& id, const api::Command& command);

}  // namespace cloche::cli
