// Checkpoints, as a tool sees them. A session's own are those of its sandboxes. Without a session,
// all are.
#pragma once

#include "cloche/api/checkpoints.h"
#include "cloche/api/tools.h"
#include "cloche/task.h"

namespace cloche::tools {

bool is_own(const api::ToolContext& context, const api::Checkpoint& checkpoint);

Task<std::vector<api::Checkpoint>> own_checkpoints(api::ToolContext context,
                                                   std::optional<std::string> sandbox_id);

// One of its own by name, or any by id, which cannot be guessed.
Task<api::Checkpoint> find_checkpoint(api::ToolContext context, std::string name);

}  // namespace cloche::tools
