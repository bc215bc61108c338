// Gathers what `cloche doctor` shows.
#pragma once

#include "cloche/api/doctor.h"
#include "cloche/task.h"

namespace cloche::core {

// Plugins that are not running, the findings of those that are, and the backend of a plain create.
Task<api::Findings> examine_node();

}  // namespace cloche::core
