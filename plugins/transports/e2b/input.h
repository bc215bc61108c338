// The procedures that write to a command's stdin or terminal.
#pragma once

#include "plugins/transports/e2b/process.schema.h"
#include "plugins/transports/e2b/rpc.h"

namespace cloche::e2b {

Task<api::Empty> send_input(Visit& visit, InputRequest request);
Task<> stream_input(Visit& visit, Stream& stream);
Task<api::Empty> close_input(Visit& visit, ProcessRequest request);

}  // namespace cloche::e2b
