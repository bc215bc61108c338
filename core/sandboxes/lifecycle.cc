#include "core/sandboxes/lifecycle.h"

#include <cmath>

#include "cloche/api/events.h"
#include "cloche/call.h"
#include "cloche/host.h"
#include "cloche/random.h"
#include "core/sandboxes/egress.h"
#include "libs/crypto/crypto.h"
#include "libs/validation/validation.h"

namespace cloche::core {
namespace {

using api::SandboxState;

constexpr auto kSupervisionDelay = std::chrono::milliseconds(5);

std::optional<std::int64_t> expiry_after(double ttl_seconds) {
  if (ttl_seconds == 0) {
    return std::nullopt;
  }
  return now_ms() + std::llround(ttl_seconds * 1000);
}

template <class Reply>
Task<Reply> call_backend(const Record& record, Method<api::MachineHandle, Reply> method) {
  const api::Machine& machine = record.machine.value();
  const api::MachineHandle handle{.handle = machine.handle};
  return call(machine.backend, method, handle);
}

Task<> refuse_at(Clock::time_point deadline, std::int64_t limit) {
  co_await sleep_for(deadline - Clock::now());
  throw Error(Code::kNoCapacity,
              concat("the node is at its limit of ", limit,
                     " sandboxes; delete one, give wait_seconds, or raise limits.max_sandboxes"));
}

}  // namespace

Task<> Lifecycle::recover() {
  listeners_ = co_await providers_of(api::events::kInterface);

  std::vector<EntryPtr> running;
  std::map<std::string, api::MachineHandles> kept;
  for (const auto& [row, entry] : std::map(table_->entries())) {
    if (entry->record.state == SandboxState::kCreating) {
      table_->erase(entry);
    } else if (const auto& machine = entry->record.machine; machine && entry->is_live()) {
      kept[machine->backend].handles.push_back(machine->handle);
      running.push_back(entry);
    }
  }

  const std::vector<std::string> backends = co_await placement_->backends();
  for (const std::string& backend : backends) {
    co_await call(backend, api::backend::kAdopt, kept[backend]);
  }

  // At once, so that no client is told of a sandbox that ended while no node ran.
  places_taken_ = std::ssize(running);
  for (const EntryPtr& entry : running) {
    supervise(entry);
  }
}

Task<EntryPtr> Lifecycle::create(const api::CreateCall& request) {
  const double ttl_seconds = checked_ttl(request.spec.ttl_seconds);
  std::optional<api::Admission> admission = co_await admit_egress(request.spec.egress);
  Choice choice = co_await placement_->choose(request.spec);
  require_mountable(request.mounts, choice.backend);

  Record record{
      .id = random_name(),
      .state = SandboxState::kCreating,
      .shape = std::move(choice.shape),
      .isolation = choice.backend.isolation,
      .unenforced = std::move(choice.backend.unenforced),
      .env = request.spec.env,
      .labels = request.spec.labels,
      .created_ms = now_ms(),
      .admission = std::move(admission),
      .idempotency_key = request.idempotency_key,
  };
  if (request.idempotency_key) {
    record.spec_digest = sha256(encode(request.spec));
  }

  EntryPtr entry = co_await admit(request, std::move(record));
  if (entry->record.state == SandboxState::kCreating) {
    co_await or_undo(launch(entry, ttl_seconds, request.mounts), abandon(entry));
    supervise_soon(entry);
    publish("created", entry->record);
  }
  co_return entry;
}

void Lifecycle::renew(const EntryPtr& entry, double ttl_seconds) {
  Record record = entry->record;
  record.expires_ms = expiry_after(checked_ttl(ttl_seconds));
  table_->save(entry, std::move(record));
  restart_lease(entry);
}

Task<> Lifecycle::remove(EntryPtr entry) {
  if (!entry->is_live()) {
    table_->erase(entry);
    co_return;
  }

  entry->require_running();
  forget(entry);
  co_await shielded(release(entry));
  publish("deleted", entry->record);
}

double Lifecycle::checked_ttl(std::optional<double> asked) const {
  const double ttl = asked.value_or(config_->defaults.ttl_seconds);
  const std::optional<double> most = config_->limits.max_ttl_seconds;
  if (!most || (ttl != 0 && ttl <= *most)) {
    return ttl;
  }
  if (!asked) {
    return *most;
  }
  throw Error(Code::kPermissionDenied, concat("this node allows a ttl_seconds above 0 and up to ",
                                              std::llround(*most), " (limits.max_ttl_seconds)"));
}

// Returns the running sandbox that an earlier try made, or else a new entry that holds a place.
Task<EntryPtr> Lifecycle::admit(const api::CreateCall& request, Record record) {
  const Clock::time_point deadline = Clock::now() + seconds(request.spec.wait_seconds.value_or(0));

  while (true) {
    const EntryPtr earlier =
        record.idempotency_key ? table_->with_idempotency_key(*record.idempotency_key) : nullptr;
    if (!earlier && places_taken_ < config_->limits.max_sandboxes) {
      ++places_taken_;
      co_return table_->add(std::move(record));
    }

    if (!earlier) {
      co_await wait_for_room(deadline);
    } else if (earlier->record.spec_digest != record.spec_digest) {
      throw Error(Code::kConflict, "this idempotency key was already used with another request");
    } else if (earlier->record.state == SandboxState::kCreating) {
      co_await earlier->changed.wait();
    } else {
      earlier->require_running();
      co_return earlier;
    }
  }
}

Task<> Lifecycle::wait_for_room(Clock::time_point deadline) {
  return guarded(place_freed_.wait(), refuse_at(deadline, config_->limits.max_sandboxes));
}

Task<> Lifecycle::launch(EntryPtr entry, double ttl_seconds,
                         const std::vector<api::Mount>& mounts) {
  // Nothing can be mounted in a machine that already runs.
  std::optional<api::Machine> machine;
  if (mounts.empty()) {
    machine = co_await placement_->claim(entry->record.shape);
  }
  if (!machine) {
    table_->save(entry, entry->record);
    const api::MachineOrder order{
        .id = entry->record.id, .shape = entry->record.shape, .mounts = mounts};
    machine = co_await placement_->create(order);
  }

  // From here on, abandon() has a machine to destroy.
  entry->record.machine = std::move(machine);

  Record record = entry->record;
  record.id = record.machine->id;
  record.state = SandboxState::kRunning;
  record.isolation = record.machine->isolation;
  record.expires_ms = expiry_after(ttl_seconds);
  table_->save(entry, std::move(record));

  if (persistence_ == Persistence::kDurable) {
    co_await shielded(call_backend(entry->record, api::backend::kKeep));
  }
}

Task<> Lifecycle::abandon(EntryPtr entry) {
  if (entry->is_live()) {
    forget(entry);
    co_await release(entry);
  }
}

void Lifecycle::forget(const EntryPtr& entry) {
  try {
    table_->erase(entry);
  } catch (const Error& error) {
    // The machine must go all the same: that is how a full disk gets mended.
    log(CLOCHE_LOG_ERROR, error.what());
  }
}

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
    if (entry->is_live()) {
      supervise(entry);
    }
  }
}

void Lifecycle::supervise(const EntryPtr& entry) {
  entry->watch_task = tasks_->spawn(notice_loss(entry));
  if (entry->is_live()) {
    entry->egress_task = tasks_->spawn(serve_egress(entry));
    restart_lease(entry);
  }
}

void Lifecycle::restart_lease(const EntryPtr& entry) {
  tasks_->cancel(entry->lease_task);
  entry->lease_task = tasks_->spawn(expire_when_due(entry));
}

Task<> Lifecycle::expire_when_due(EntryPtr entry) {
  const std::optional<std::int64_t> expires_ms = entry->record.expires_ms;
  if (!expires_ms) {
    co_return;
  }

  while (now_ms() < *expires_ms) {
    co_await sleep_for(std::chrono::milliseconds(*expires_ms - now_ms()));
  }
  while (entry->operations > 0) {
    co_await entry->changed.wait();
  }
  co_await end(entry, SandboxState::kExpired, std::nullopt);
}

Task<> Lifecycle::notice_loss(EntryPtr entry) {
  api::MachineEnd ending;
  try {
    ending = co_await call_backend(entry->record, api::backend::kWait);
  } catch (const Error& error) {
    // Backends stop before the core does, and that says nothing about their machines.
    log(error.code() == Code::kCancelled ? CLOCHE_LOG_DEBUG : CLOCHE_LOG_INFO,
        "not watching sandbox ", entry->record.id, ": ", error.what());
    co_return;
  }
  co_await end(entry, SandboxState::kLost, ending.cause);
}

Task<> Lifecycle::end(EntryPtr entry, SandboxState state, std::optional<std::string> cause) {
  if (!entry->is_live()) {
    co_return;
  }

  Record record = entry->record;
  record.state = state;
  record.cause = std::move(cause);
  record.env.clear();
  log(record.cause ? CLOCHE_LOG_WARNING : CLOCHE_LOG_INFO, "sandbox ", record.id,
      record.cause ? " was lost: " + *record.cause : " expired");

  // It ends even if that cannot be written down.
  entry->record = record;
  try {
    table_->save(entry, std::move(record));
  } catch (const Error& error) {
    log(CLOCHE_LOG_ERROR, error.what());
  }

  co_await shielded(release(entry));
  publish(state == SandboxState::kLost ? "lost" : "expired", entry->record);
}

Task<> Lifecycle::release(EntryPtr entry) {
  tasks_->cancel(entry->lease_task);
  tasks_->cancel(entry->watch_task);
  tasks_->cancel(entry->egress_task);

  try {
    if (entry->record.machine) {
      co_await call_backend(entry->record, api::backend::kDestroy);
    }
  } catch (const Error& error) {
    log(CLOCHE_LOG_ERROR, "cannot destroy sandbox ", entry->record.id, ": ", error.what());
  }

  --places_taken_;
  place_freed_.notify();
}

void Lifecycle::publish(const char* event, const Record& record) {
  for (const std::string& listener : listeners_) {
    const api::SandboxEvent message{.type = event, .sandbox = view_of(record)};
    tasks_->spawn(discard(call(listener, api::events::kNotify, message)));
  }
}

}  // namespace cloche::core
