// What a session's supervisor types to its shell.
//
// The shell is interactive, though on pipes, because such a shell survives a syntax error and
// returns to its prompt when interrupted. Each command is a file that it sources, so that no quote
// or here-document can swallow what follows. Afterwards it writes a report on its own stdout.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cloche/files.h"

namespace cloche::guest::shell_script {

// Makes the shell drop the rest of its command, as soon as it is not waiting for a child.
inline constexpr int kAbandonSignal = SIGURG;

inline constexpr const char* kCommandFile = "command";
inline constexpr const char* kOutputFile = "stdout";
inline constexpr const char* kErrorsFile = "stderr";

std::vector<std::string> arguments(const char* shell);

// Runs the command in `folder`, and reports on it.
std::string run(const Path& folder, std::uint64_t number);

// An interruption can swallow the report, and asking twice does no harm.
std::string ask_for_report(std::uint64_t number);

// The exit status, if `output` holds the report.
std::optional<int> find_report(std::string_view output, std::uint64_t number);

}  // namespace cloche::guest::shell_script
