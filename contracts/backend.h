// What the two halves of the suite of backend/1 share.
#pragma once

#include "contracts/suites.h"

namespace cloche::contracts {

// These skip the check that calls them, if it does not apply.
Task<api::BackendInfo> describe_subject(Trial& trial);
void require_capability(bool is_declared, std::string_view name);

Task<api::MachineOrder> order_from_subject(const Trial& trial);

}  // namespace cloche::contracts
