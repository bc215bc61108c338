// What the names of E2B's templates stand for.
#pragma once

#include <optional>
#include <string>

#include "cloche/api/checkpoints.h"
#include "cloche/task.h"
#include "plugins/transports/e2b/config.schema.h"

namespace cloche::e2b {

// With the image, the template or the checkpoint to start from, and the size if that is set.
Task<api::SandboxSpec> spec_for_template(api::Caller caller, std::string name,
                                         const Config& config);

// E2B's names may have a tag, of which only the usual one means anything here.
std::string without_default_tag(std::string name);

// Nothing if the caller has no template of that name.
Task<std::optional<api::Checkpoint>> find_template(api::NamedCall named);

}  // namespace cloche::e2b
