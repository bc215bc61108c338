// Joining our terminal to one in a sandbox, as ssh does.
#pragma once

#include <string>
#include <vector>

#include "sdk/cli/flags.h"

namespace cloche::cli {

// Whether stdin is a terminal that we may use.
bool has_terminal();

// Of the size and type of ours. With no words, it runs a shell.
api::Process open_terminal(Client& client, const std::string& id, const ProgramFlags& program,
                           const std::vector<std::string>& words);

// Returns the exit code. Ours is in raw mode meanwhile, and is restored however we end.
int join_terminal(Client& client, const std::string& id, const api::Attachment& attachment);

}  // namespace cloche::cli
