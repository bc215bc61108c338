// The tasks that look after a sandbox, and its end by expiry or loss.
#include "cloche/call.h"
#include "cloche/host.h"
#include "core/sandboxes/egress.h"
#include "core/sandboxes/lifecycle.h"

namespace cloche::core {
namespace {

using api::SandboxState;

constexpr auto kSupervisionDelay = std::chrono::milliseconds(5);

// For one that the cluster's ledger has not let go.
constexpr auto kExpiryRetryDelay = std::chrono::seconds(5);

bool is_due(const Entry& entry) {
  return entry.record.expires_ms.value_or(INT64_MAX) <= now_ms() && entry.operations == 0;
}

}  // namespace

void Lifecycle::supervise_soon(const EntryPtr& entry) {
  unsupervised_.push_back(entry);
  if (unsupervised_.size() == 1) {
    tasks_->spawn(start_supervision());
  }
}

// Not at once, because a create is nearly always followed by a command that should go first.
Task<> Lifecycle::start_supervision() {
  co_await sleep_for(kSupervisionDelay);
  for (const EntryPtr& entry : std::exchange(unsupervised_, {})) {
    if (entry->is_live() && entry->tasks.empty()) {
      supervise(entry);
    }
  }
}

// For its present state.
void Lifecycle::supervise(const EntryPtr& entry) {
  stop_supervising(entry);
  const auto start = [&](Task<> task) {
    if (entry->is_live()) {
      const TaskGroup::Id id = tasks_->spawn(std::move(task));
      entry->tasks.push_back(id);
    }
  };

  if (entry->record.hibernation) {
    start(archive_when_due(entry));
  } else {
    start(notice_loss(entry));
    start(serve_egress(entry, *tenants_));
    start(hibernate_when_idle(entry));
  }
  if (entry->is_live()) {
    note_title(entry->record);
    restart_lease(entry);
  }
}

void Lifecycle::stop_supervising(const EntryPtr& entry) {
  tasks_->cancel(entry->lease_task);
  for (const TaskGroup::Id task : std::exchange(entry->tasks, {})) {
    tasks_->cancel(task);
  }
}

void Lifecycle::restart_lease(const EntryPtr& entry) {
  tasks_->cancel(entry->lease_task);
  entry->lease_task = tasks_->spawn(expire_when_due(entry));
}

Task<> Lifecycle::expire_when_due(EntryPtr entry) {
  while (entry->is_live() && entry->record.expires_ms) {
    if (const std::int64_t left_ms = entry->record.expires_ms.value_or(0) - now_ms(); left_ms > 0) {
      co_await sleep_for(std::chrono::milliseconds(left_ms));
    } else if (entry->operations > 0) {
      co_await entry->changed.wait();
    } else {
      co_await entry->turn.run(shielded(quietly(expire_now(entry))));
      if (entry->is_live() && is_due(*entry)) {
        co_await sleep_for(kExpiryRetryDelay);
      }
    }
  }
}

Task<> Lifecycle::expire_now(EntryPtr entry) {
  if (is_due(*entry)) {
    co_await recall(entry);
    co_await end(entry, SandboxState::kExpired, std::nullopt);
  }
}

Task<> Lifecycle::notice_loss(EntryPtr entry) {
  const api::Machine machine = entry->record.machine.value();
  api::MachineEnd ending;
  try {
    ending = co_await call_about(machine, api::backend::kWait);
  } catch (const Error& error) {
    // Backends stop before the core does, and that says nothing about their machines.
    log(error.code() == Code::kCancelled ? CLOCHE_LOG_DEBUG : CLOCHE_LOG_INFO,
        "not watching sandbox ", entry->record.id, ": ", error.what());
    co_return;
  }

  // A hibernation that is under way may yet save it, and then stops this task.
  co_await entry->turn.run(shielded(end(entry, SandboxState::kLost, ending.cause)));
}

Task<> Lifecycle::end(EntryPtr entry, SandboxState state, std::optional<std::string> cause) {
  if (!entry->is_live() || (cause && entry->record.hibernation)) {
    co_return;
  }

  Record& record = entry->record;
  record.state = state;
  record.cause = std::move(cause);
  record.env.clear();
  entry->changed.notify();
  log(record.cause ? CLOCHE_LOG_WARNING : CLOCHE_LOG_INFO, "sandbox ", record.id,
      record.cause ? " was lost: " + *record.cause : " expired");

  // Before the commit, after which the next node would end the machine as it is.
  bool flushed = false;
  if (state == SandboxState::kExpired) {
    flushed = co_await flush_volumes(entry);
  }
  table_->save_end(entry);

  co_await release(entry, flushed);
  activity_->publish(state == SandboxState::kLost ? "lost" : "expired", entry->record,
                     !entry->record.hibernation);
}

// A hibernation has flushed them already.
Task<bool> Lifecycle::flush_volumes(EntryPtr entry) {
  try {
    if (has_writable(entry->record.volumes) && !entry->record.hibernation) {
      co_await call_about(entry->record.machine.value(), api::backend::kFlush);
    }
    co_return true;
  } catch (const Error& error) {
    log(CLOCHE_LOG_WARNING, "sandbox ", entry->record.id,
        " may lose what it had not synced to its volumes: ", error.what());
    co_return false;
  }
}

// Frees all that a sandbox has, once it has ended.
Task<> Lifecycle::release(EntryPtr entry, bool flushed) {
  stop_supervising(entry);

  const Record record = entry->record;
  if (record.hibernation) {
    co_await snapshots_->drop(record.hibernation->snapshot);
  } else if (record.machine) {
    co_await destroy(*record.machine);
  }
  entry->hold.release();
  release_title(record);
  volumes_->give_back(record.id, record.volumes, flushed);
}

}  // namespace cloche::core
