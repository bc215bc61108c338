// Hibernating, archiving and waking.
//
// The old machine stays paused from its snapshot to its end, and the new one until the record names
// it. So whichever a crash leaves, the workload has done nothing that it lacks.
#include <algorithm>

#include "cloche/call.h"
#include "cloche/host.h"
#include "core/sandboxes/attendance.h"
#include "core/sandboxes/lifecycle.h"

namespace cloche::core {
namespace {

using api::SandboxState;

// For calls in progress to end by themselves.
constexpr auto kPatience = std::chrono::seconds(2);

constexpr auto kRetryDelay = std::chrono::seconds(30);

// So that the call which wakes a sandbox can begin.
constexpr std::int64_t kLeastLeaseMs = 100;

Task<> until_unused(EntryPtr entry) {
  while (entry->calls > 0) {
    co_await entry->changed.wait();
  }
}

Duration until_idle(const Entry& entry) {
  return entry.last_used + seconds(entry.record.idle.hibernate_after_seconds) - Clock::now();
}

Task<> stay(EntryPtr entry) {
  entry->leaving = false;
  co_return;
}

Task<> let_go_on(const api::Machine& machine) {
  return shielded(quietly(discard(call_about(machine, api::backend::kResume))));
}

// False if it has failed, and the time has come to try again.
Task<bool> attempt(Task<> work, std::string what) {
  try {
    co_await work;
    co_return true;
  } catch (...) {
    if (Error::current().code() == Code::kCancelled) {
      throw;
    }
    log(CLOCHE_LOG_WARNING, "cannot ", what, ": ", Error::current().what());
  }
  co_await sleep_for(kRetryDelay);
  co_return false;
}

}  // namespace

void require_hibernation(const api::BackendInfo& backend) {
  if (backend.capabilities.snapshots != api::Contents::kMemory) {
    throw Error(Code::kUnsupported,
                concat("the ", backend.name, " backend cannot hibernate, since it cannot save ",
                       "memory; take a checkpoint of the disk, or use the microvm backend"));
  }
}

IdlePolicy Lifecycle::checked_idle_policy(const api::SandboxSpec& spec,
                                          const api::BackendInfo& backend) const {
  if (spec.hibernate_after_seconds > 0 || spec.archive_after_seconds > 0) {
    require_hibernation(backend);
  }
  if (spec.archive_after_seconds > 0 && !snapshots_->has_store()) {
    throw Error(Code::kUnsupported,
                "archiving needs a store, and this node runs none or is private");
  }
  if (backend.capabilities.snapshots != api::Contents::kMemory) {
    return {};
  }

  const api::Defaults& usual = config_->defaults;
  return {
      .hibernate_after_seconds =
          spec.hibernate_after_seconds.value_or(usual.hibernate_after_seconds),
      .archive_after_seconds = spec.archive_after_seconds.value_or(usual.archive_after_seconds)};
}

// Where no lease is endless, a hibernation must not be either.
std::optional<std::int64_t> Lifecycle::end_of_hibernation() const {
  const Limits& limits = config_->limits;
  return expiry_after(limits.max_hibernation_seconds.value_or(limits.max_ttl_seconds.value_or(0)));
}

Task<> Lifecycle::hibernate(EntryPtr entry) {
  const api::BackendInfo backend = co_await placement_->describe(entry->record.shape.backend);
  require_hibernation(backend);

  const Clock::time_point deadline = Clock::now() + kPatience;
  for (bool asleep = false; !asleep;) {
    co_await quietly(within(deadline - Clock::now(), "", until_unused(entry)));
    co_await yield();  // This throws if the caller has left, which quietly() would hide.
    const Callers spared = Clock::now() < deadline ? Callers::kAll : Callers::kWaiting;
    asleep = co_await explained(entry, entry->turn.run(hibernate_now(entry, spared)));

    if (!asleep && spared == Callers::kWaiting) {
      throw Error(Code::kConflict,
                  concat("sandbox ", entry->record.id, " cannot hibernate while a ",
                         "caller waits on it; try again when that call has ended"));
    }
  }
}

// False if it would cut off one of the callers that are to be spared.
Task<bool> Lifecycle::hibernate_now(EntryPtr entry, Callers spared) {
  entry->require_usable();
  if (entry->record.hibernation) {
    co_return true;
  }
  if ((spared == Callers::kAll ? entry->calls : entry->operations) > 0) {
    co_return false;
  }

  entry->leaving = true;
  const api::SnapshotOrder order{.machine = entry->record.machine.value(),
                                 .contents = api::Contents::kMemory,
                                 .durable = true,
                                 .stay_paused = true};

  // A reply that crossed a cancellation would leave the machine paused, with nobody to know.
  const Snapshots::Taken taken = co_await or_undo(shielded(snapshots_->take(order)), stay(entry));
  co_await and_then(shielded(fall_asleep(entry, taken)), stay(entry));
  co_return true;
}

Task<> Lifecycle::fall_asleep(EntryPtr entry, Snapshots::Taken snapshot) {
  Record record = entry->record;
  const api::Machine machine = record.machine.value();
  Hibernation hibernation{
      .snapshot = snapshot.id, .since_ms = now_ms(), .size_bytes = snapshot.report.bytes};
  if (record.expires_ms) {
    hibernation.lease_left_ms = *record.expires_ms - hibernation.since_ms;
  }
  record.state = SandboxState::kHibernated;
  record.hibernation = std::move(hibernation);
  record.expires_ms = end_of_hibernation();

  co_await or_undo(table_->save_durably(entry, std::move(record)),
                   all_of(let_go_on(machine), snapshots_->drop(snapshot.id)));
  ++entry->hibernations;
  supervise(entry);
  co_await destroy(machine);
  account_for(*entry);
  activity_->publish("hibernated", entry->record, true);
}

Task<> Lifecycle::wake(EntryPtr entry) {
  while (!entry->is_ready()) {
    co_await entry->turn.run(wake_now(entry));
  }
}

Task<> Lifecycle::wake_now(EntryPtr entry) {
  entry->require_usable();
  if (!entry->record.hibernation) {
    co_return;
  }
  try {
    // Its node may have changed, so whose it is comes before whether there is room.
    co_await or_undo(recall_then(entry, restore(entry)), offer_again(entry));
  } catch (...) {
    const Error error = Error::current();
    throw Error(error.code(), concat("cannot wake sandbox ", entry->record.id, ": ", error.what()));
  }
}

Task<> Lifecycle::restore(EntryPtr entry) {
  const Record asleep = entry->record;
  const api::Holdings more{.running = 1,
                           .memory_mb = asleep.reserves_memory ? asleep.shape.memory_mb : 0};
  Hold room = co_await admission_->claim(asleep.tenant, more);

  api::MachineOrder order{.id = asleep.id,
                          .shape = asleep.shape,
                          .waking = true,
                          .volumes = volumes_->orders(asleep.volumes, asleep.shape.backend)};
  order.shape.snapshot = co_await snapshots_->fetch(asleep.hibernation.value().snapshot);

  const api::Machine machine = co_await call(order.shape.backend, api::backend::kCreate, order);
  co_await or_undo(shielded(get_up(entry, machine, room)), destroy(machine));
}

Task<> Lifecycle::get_up(EntryPtr entry, api::Machine machine, Hold& room) {
  co_await keep(machine);

  Record record = entry->record;
  const Hibernation hibernation = std::exchange(record.hibernation, std::nullopt).value();
  record.state = SandboxState::kRunning;
  record.machine = machine;
  record.running_since_ms = now_ms();
  record.expires_ms.reset();
  if (hibernation.lease_left_ms) {
    record.expires_ms = now_ms() + std::max(*hibernation.lease_left_ms, kLeastLeaseMs);
  }
  table_->save(entry, std::move(record));

  account_for(*entry);
  room.release();
  entry->leaving = true;  // No call may begin while the workload is frozen.

  // The snapshot must never wake again over a volume that has changed since.
  if (has_writable(entry->record.volumes)) {
    co_await table_->database().sync();
  }
  co_await and_then(let_go_on(machine), stay(entry));

  entry->last_used = Clock::now();
  supervise(entry);
  tasks_->spawn(snapshots_->drop(hibernation.snapshot));
  activity_->publish("woken", entry->record);
}

Task<> Lifecycle::hibernate_when_idle(EntryPtr entry) {
  while (entry->record.idle.hibernate_after_seconds > 0 && entry->is_live() &&
         !entry->record.hibernation) {
    if (entry->calls > 0) {
      co_await until_unused(entry);
    } else if (until_idle(*entry) > Duration()) {
      co_await sleep_for(until_idle(*entry));
    } else {
      co_await attempt(entry->turn.run(hibernate_if_idle(entry)),
                       "hibernate sandbox " + entry->record.id);
    }
  }
}

Task<> Lifecycle::hibernate_if_idle(EntryPtr entry) {
  if (until_idle(*entry) <= Duration()) {
    co_await hibernate_now(entry, Callers::kAll);
  }
}

Task<> Lifecycle::archive_when_due(EntryPtr entry) {
  const Record record = entry->record;
  if (record.state != SandboxState::kArchived &&
      (record.idle.archive_after_seconds == 0 || !snapshots_->has_store())) {
    co_return;
  }

  const std::chrono::milliseconds asleep(now_ms() - record.hibernation.value().since_ms);
  if (record.state != SandboxState::kArchived) {
    co_await sleep_for(seconds(record.idle.archive_after_seconds) - asleep);
  }
  for (bool archived = false; !archived;) {
    archived =
        co_await attempt(entry->turn.run(archive_now(entry)), "archive sandbox " + record.id);
  }
}

// One that is archived may have a copy here all the same, from a wake that failed.
Task<> Lifecycle::archive_now(EntryPtr entry) {
  if (!entry->is_live() || !entry->record.hibernation) {
    co_return;
  }

  const std::string snapshot = entry->record.hibernation.value().snapshot;
  if (entry->record.state == SandboxState::kHibernated) {
    co_await snapshots_->store(snapshot, entry->record.machine.value().image_digest);
    Record record = entry->record;
    record.hibernation.value().offered = !tie_of(record);
    record.state = SandboxState::kArchived;
    co_await table_->save_durably(entry, std::move(record));
    activity_->publish("archived", entry->record);
  }
  co_await snapshots_->drop_copy(snapshot);

  // The ledger's return has it offered, by confirm_titles().
  if (cluster_->ledger()) {
    co_await hold_title(entry, true);
  }
}

}  // namespace cloche::core
