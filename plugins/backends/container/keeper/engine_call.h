// One blocking request to the engine. A keeper has no event loop, and makes only a few.
#pragma once

#include <string>

#include "cloche/fd.h"
#include "plugins/backends/container/order.schema.h"

namespace cloche::container {

struct Attachment {
  Fd socket;          // It does not block.
  std::string early;  // What has been read from it already.
};

// Both throw what the engine says, unless it agrees.
void call_engine(const KeeperOrder& order, std::string_view verb, std::string_view target,
                 std::string_view body = "");
Attachment attach(const KeeperOrder& order);

}  // namespace cloche::container
