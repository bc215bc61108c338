// What the namespace backend can promise on this host, for `cloche doctor` and for each record.
#pragma once

#include "cloche/api/doctor.h"
#include "libs/jail/spec.schema.h"

namespace cloche::namespace_backend {

// The fields of a create that cannot be enforced.
std::vector<std::string> unenforced_limits(const jail::Means& means);

api::Findings examine_means(const jail::Means& means);

}  // namespace cloche::namespace_backend
