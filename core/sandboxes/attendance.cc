#include "core/sandboxes/attendance.h"

namespace cloche::core {
namespace {

// A stream breaks a moment before the backend can say why its machine ended.
constexpr auto kCauseWait = std::chrono::seconds(1);

Task<> until_changed(EntryPtr entry, std::int64_t hibernations) {
  while (entry->is_live() && entry->hibernations == hibernations) {
    co_await entry->changed.wait();
  }
}

}  // namespace

Attendance::Attendance(Entry& entry, bool passive) : entry_(&entry), operations_(passive ? 0 : 1) {
  ++entry.calls;
  entry.operations += operations_;
}

Attendance::~Attendance() {
  --entry_->calls;
  entry_->operations -= operations_;
  entry_->last_used = Clock::now();
  if (entry_->operations == 0) {
    entry_->changed.notify();
  }
}

Task<> explain_breakage(EntryPtr entry, std::int64_t hibernations, Error error) {
  co_await quietly(within(kCauseWait, "", until_changed(entry, hibernations)));

  entry->require_usable();
  if (entry->hibernations != hibernations) {
    throw Error(Code::kConflict,
                concat("sandbox ", entry->record.id,
                       " has hibernated, which ended this call; another wakes it"));
  }
  throw Error(Code::kInternal, error.what());
}

}  // namespace cloche::core
