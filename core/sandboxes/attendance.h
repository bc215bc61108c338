// Work that a caller has asked of a sandbox's machine.
#pragma once

#include "core/sandboxes/table.h"

namespace cloche::core {

// For an error of Code::kSandboxLost, which any broken stream gives. Throws one that says what
// became of the sandbox. `hibernations` is the entry's count from when the work began.
Task<> explain_breakage(EntryPtr entry, std::int64_t hibernations, Error error);

// Runs the work, and if the machine ends under it, the error says how.
template <class T>
Task<T> explained(EntryPtr entry, Task<T> work) {
  const std::stop_token stop = co_await ThisStopToken();
  const std::int64_t hibernations = entry->hibernations;
  work.start(stop);
  co_await work.finished();

  if (work.error() && Error::from(work.error()).code() == Code::kSandboxLost) {
    co_await explain_breakage(entry, hibernations, Error::from(work.error()));
  }
  co_return work.result();
}

// Counts as a use of the sandbox for as long as it lives.
class Attendance {
 public:
  Attendance(Entry& entry, bool passive);
  Attendance(const Attendance&) = delete;
  Attendance& operator=(const Attendance&) = delete;
  ~Attendance();

 private:
  Entry* entry_;
  int operations_;
};

template <class T>
Task<T> counted(EntryPtr entry, Task<T> work, bool passive) {
  const Attendance attendance(*entry, passive);
  co_return co_await work;
}

// Runs the work as a use of the sandbox. Unless it is passive, expiry and hibernation wait for it.
template <class T>
Task<T> attend(const EntryPtr& entry, Task<T> work, bool passive = false) {
  return explained(entry, counted(entry, std::move(work), passive));
}

}  // namespace cloche::core
