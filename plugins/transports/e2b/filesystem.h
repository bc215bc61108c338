// The service filesystem.Filesystem. The content of files goes by transfer.h.
#pragma once

#include "plugins/transports/e2b/rpc.h"

namespace cloche::e2b {

const Service& filesystem_service();

}  // namespace cloche::e2b
