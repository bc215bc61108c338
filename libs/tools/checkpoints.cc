#include "libs/tools/checkpoints.h"

#include <algorithm>

#include "cloche/tools/box.h"

namespace cloche::tools {

bool is_own(const api::ToolContext& context, const api::Checkpoint& checkpoint) {
  const auto label = checkpoint.labels.find(kSessionLabel);
  return !context.session || (label != checkpoint.labels.end() && label->second == context.session);
}

Task<std::vector<api::Checkpoint>> own_checkpoints(api::ToolContext context,
                                                   std::optional<std::string> sandbox_id) {
  const api::CheckpointQuery query{.caller = context.caller, .sandbox_id = std::move(sandbox_id)};
  api::Checkpoints all = co_await call(api::checkpoints::kList, query);
  std::erase_if(all.checkpoints, [&](const api::Checkpoint& one) { return !is_own(context, one); });
  co_return std::move(all.checkpoints);
}

Task<api::Checkpoint> find_checkpoint(api::ToolContext context, std::string name) {
  const api::CheckpointQuery query{.caller = context.caller};
  api::Checkpoints all = co_await call(api::checkpoints::kList, query);
  std::erase_if(all.checkpoints, [&](const api::Checkpoint& one) {
    return one.id != name && (one.name != name || !is_own(context, one));
  });

  if (all.checkpoints.empty()) {
    throw Error(Code::kNotFound, concat("there is no checkpoint ", quote(name),
                                        "; list_checkpoints gives those that there are"));
  }
  if (all.checkpoints.size() > 1) {
    throw Error(Code::kConflict, concat("several checkpoints are named ", quote(name),
                                        "; give a checkpoint_id from list_checkpoints"));
  }
  co_return std::move(all.checkpoints.front());
}

}  // namespace cloche::tools
