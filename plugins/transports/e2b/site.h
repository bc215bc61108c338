// What all requests share. The plugin owns it, and it is used on the event loop alone.
#pragma once

#include <string>

#include "plugins/transports/e2b/accounts.h"
#include "plugins/transports/e2b/config.schema.h"
#include "plugins/transports/e2b/signatures.h"
#include "plugins/transports/e2b/watchers.h"

namespace cloche::e2b {

struct Site {
  Config config;
  std::string domain;
  std::string modules;  // Those of the code interpreter, as a tar archive.

  Accounts accounts;
  Signers signers;
  Watchers watchers;
};

}  // namespace cloche::e2b
