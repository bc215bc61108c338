// E2B's network rules, and Cloche's egress. E2B allows all that is not denied, and Cloche denies
// all that is not allowed, so they meet only where all or nothing is denied.
//
// `internet` is what the operator gives a sandbox that denies nothing.
#pragma once

#include "cloche/api/egress.h"
#include "plugins/transports/e2b/control.schema.h"

namespace cloche::e2b {

// Throws kUnsupported for rules that egress cannot keep.
api::Egress egress_for(const Network& network, const api::Egress& internet);

Network network_of(const api::Egress& egress, const api::Egress& internet);

}  // namespace cloche::e2b
