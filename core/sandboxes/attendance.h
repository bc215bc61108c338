// Work that a caller has asked of a sandbox's machine.
#pragma once

#include "core/sandboxes/table.h"

namespace cloche::core {

// For an error of Code::kSandboxLost, which any broken stream gives. Throws one that says what
// became of the sandbox. `hibernations` is the entry's count from when the work began.
Task<> explain_breakage(EntryPtr entry, std::int64_t hibernations, Error error);

// Runs the work as a use of the sandbox. Unless it is passive, expiry and hibernation wait for it.
template <class T>
Task<T> attend(EntryPtr entry, Task<T> work, bool passive = false) {
  const std::stop_token stop = co_await ThisStopToken();
  const std::int64_t hibernations = entry->hibernations;
  entry->begin_call(passive);
  work.start(stop);
  co_await work.finished();
  entry->end_call(passive);

  if (work.error() && Error::from(work.error()).code() == Code::kSandboxLost) {
    co_await explain_breakage(entry, hibernations, Error::from(work.error()));
  }
  co_return work.result();
}

}  // namespace cloche::core
