// The service process.Process. A command is a background process of the guest's, which carries
// what E2B wants to know of it as its note. So the node keeps nothing.
#pragma once

#include "plugins/transports/e2b/process.schema.h"
#include "plugins/transports/e2b/rpc.h"

namespace cloche::e2b {

const Service& process_service();

// Throws kNotFound unless it runs.
Task<api::Process> find_process(const Box& box, ProcessSelector selector);

}  // namespace cloche::e2b
