// Puts a stream that the node does not look into in a file.
#pragma once

#include <cstdint>
#include <string>

#include "cloche/files.h"
#include "cloche/task.h"
#include "cloche/wait.h"

namespace cloche::jail {

// Makes `file`. Throws kTooLarge beyond `max_bytes`, and kInternal after a silence longer than
// `patience`. `what` names the stream.
Task<> spool(int source, Path file, std::size_t max_bytes, std::string what,
             Duration patience = std::chrono::hours(1));

}  // namespace cloche::jail
