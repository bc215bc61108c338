// Checks the egress that a caller asks for.
#pragma once

#include "plugins/egress/proxy/judge.h"
#include "plugins/egress/proxy/secrets.h"

namespace cloche::egress {

// A rule may reach beyond the ceiling, which cuts it at each use. One that is wholly outside is
// refused, since it could never work.
api::Admission admit(const api::EgressRequest& request, const Judge& judge, const Secrets& secrets);

}  // namespace cloche::egress
