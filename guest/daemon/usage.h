// Adds up what the sandbox uses. It goes by processes, which every backend shows alike.
#pragma once

#include "api/guest.pb.h"
#include "guest/daemon/guest.h"

namespace cloche::guest {

wire::Reply measure_usage(const Guest& guest);

}  // namespace cloche::guest
