// A sandbox's record, as E2B gives it.
#pragma once

#include <string>

#include "cloche/api/sandboxes.h"
#include "plugins/transports/e2b/control.schema.h"

namespace cloche::e2b {

struct Site;

SandboxAccess access_to(const api::Sandbox& sandbox, const std::string& token, const Site& site);
SandboxDetail detail_of(const api::Sandbox& sandbox, const Site& site);

}  // namespace cloche::e2b
