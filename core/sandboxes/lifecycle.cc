// Creating and deleting.
#include "core/sandboxes/lifecycle.h"

#include <cmath>

#include "cloche/call.h"
#include "cloche/random.h"
#include "core/sandboxes/egress.h"
#include "libs/crypto/crypto.h"
#include "libs/validation/validation.h"

namespace cloche::core {
namespace {

using api::SandboxState;

// False if they have gone, or a newer sandbox has them. This one had ended then, and a full disk
// kept that from its record.
bool regain_volumes(Volumes& volumes, const Record& record) {
  try {
    volumes.take(record.id, record.volumes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

api::Holdings holdings_of(const Record& record) {
  api::Holdings holdings{.sandboxes = 1, .disk_mb = record.shape.disk_mb};
  if (record.hibernation) {
    holdings.storage_bytes = record.hibernation->size_bytes;
  } else {
    holdings.running = 1;
    holdings.memory_mb = record.reserves_memory ? record.shape.memory_mb : 0;
  }
  return holdings;
}

std::optional<std::int64_t> expiry_after(double ttl_seconds) {
  if (ttl_seconds == 0) {
    return std::nullopt;
  }
  return now_ms() + std::llround(ttl_seconds * 1000);
}

Task<> Lifecycle::recover() {
  std::vector<EntryPtr> live;
  std::map<std::string, api::MachineHandles> kept;
  const std::map<Row, EntryPtr>& entries = table_->entries();
  for (const auto& [row, entry] : std::vector(entries.rbegin(), entries.rend())) {
    const Record& record = entry->record;
    if (!entry->is_live()) {
      continue;
    }
    if (record.state == SandboxState::kCreating || !regain_volumes(*volumes_, record)) {
      table_->erase(entry);
      continue;
    }

    live.push_back(entry);
    account_for(*entry);
    if (!record.hibernation) {
      kept[record.machine.value().backend].handles.push_back(record.machine.value().handle);
    }
  }

  const std::vector<std::string> backends = co_await placement_->backends();
  for (const std::string& backend : backends) {
    co_await call(backend, api::backend::kAdopt, kept[backend]);
  }

  // At once, so that no client is told of a sandbox that ended while no node ran.
  for (const EntryPtr& entry : live) {
    supervise(entry);
  }
}

Task<EntryPtr> Lifecycle::create(const api::CreateCall& request, Plan plan) {
  const double ttl_seconds = checked_ttl(request.spec.ttl_seconds);
  Record record = new_record(request, plan);
  record.admission = co_await admit_egress(request.spec.egress, record.tenant, *tenants_);

  EntryPtr entry = co_await admit(request, std::move(record));
  if (entry->record.state == SandboxState::kCreating) {
    co_await or_undo(launch(entry, ttl_seconds, plan), abandon(entry));
    supervise_soon(entry);
    activity_->publish("created", entry->record);
  }
  co_return entry;
}

Task<> Lifecycle::renew(EntryPtr entry, double ttl_seconds) {
  return amend(entry, renew_now(entry, checked_ttl(ttl_seconds)));
}

Task<> Lifecycle::renew_now(EntryPtr entry, double ttl_seconds) {
  Record record = entry->record;
  const std::optional<std::int64_t> expires_ms = expiry_after(ttl_seconds);
  if (!record.hibernation) {
    record.expires_ms = expires_ms;
  } else if (expires_ms) {
    record.hibernation->lease_left_ms = *expires_ms - now_ms();
  } else {
    record.hibernation->lease_left_ms.reset();
  }
  table_->save(entry, std::move(record));
  restart_lease(entry);
  co_return;
}

Task<> Lifecycle::remove(EntryPtr entry) {
  if (entry->record.state == SandboxState::kCreating) {
    entry->require_usable();
  }
  co_await entry->turn.run(shielded(remove_now(entry)));
}

Task<> Lifecycle::remove_now(EntryPtr entry) {
  if (!entry->is_live() && !entry->erased) {
    table_->erase(entry);
    co_return;
  }

  entry->require_usable();
  co_await recall(entry);
  entry->leaving = true;
  const bool flushed = co_await flush_volumes(entry);
  table_->erase(entry);
  co_await release(entry, flushed);
  activity_->publish("deleted", entry->record, !entry->record.hibernation);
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

Record Lifecycle::new_record(const api::CreateCall& request, Plan& plan) const {
  const api::SandboxSpec& spec = request.spec;
  api::BackendInfo& backend = plan.choice.backend;
  require_mountable(request.mounts, backend);

  Record record{
      .id = random_name(),
      .tenant = request.caller.tenant,
      .state = SandboxState::kCreating,
      .shape = std::move(plan.choice.shape),
      .isolation = backend.isolation,
      .unenforced = std::move(backend.unenforced),
      .env = spec.env,
      .labels = spec.labels,
      .created_ms = now_ms(),
      .reserves_memory = spec.memory_mb || admission_->reserves_all_memory(),
      .idempotency_key = request.idempotency_key,
      .mounts = request.mounts,
      .volumes = spec.volumes,
      .lineage = std::move(plan.lineage),
      .idle = checked_idle_policy(spec, backend),
  };
  for (api::VolumeUse& use : record.volumes) {
    use.name = key_for(record.tenant, use.name);
  }
  volumes_->require_fit(record.volumes, backend);
  if (!plan.env.empty()) {
    record.env.merge(plan.env);
    validate_env(record.env);
  }
  if (has_writable(spec.volumes) && !backend.capabilities.bounded_volumes) {
    record.unenforced.emplace_back("volume_size_mb");
  }
  if (request.idempotency_key) {
    api::SandboxSpec same = spec;
    same.wait_seconds.reset();
    record.spec_digest = sha256(encode(same));
  }
  return record;
}

// Returns the sandbox that an earlier try made, or else a new entry that has its share of the node.
Task<EntryPtr> Lifecycle::admit(const api::CreateCall& request, Record record) {
  const Clock::time_point deadline = Clock::now() + seconds(request.spec.wait_seconds.value_or(0));
  for (std::optional<Hold> hold;;) {
    const auto& key = record.idempotency_key;
    const EntryPtr earlier = key ? table_->with_idempotency_key(record.tenant, *key) : nullptr;
    if (!earlier && hold) {
      volumes_->take(record.id, record.volumes);
      EntryPtr entry = table_->add(std::move(record));
      entry->hold = std::move(*hold);
      co_return entry;
    }

    hold.reset();
    if (!earlier) {
      hold = co_await admission_->claim(record.tenant, holdings_of(record), deadline);
    } else if (earlier->record.spec_digest != record.spec_digest) {
      throw Error(Code::kConflict, "this idempotency key was already used with another request");
    } else if (earlier->record.state == SandboxState::kCreating) {
      co_await earlier->changed.wait();
    } else {
      earlier->require_usable();
      co_return earlier;
    }
  }
}

void Lifecycle::account_for(Entry& entry) const {
  entry.hold = Hold(*admission_, entry.record.tenant, holdings_of(entry.record));
}

Task<> Lifecycle::launch(EntryPtr entry, double ttl_seconds, const Plan& plan) {
  const Record& asked = entry->record;

  // Nothing can be mounted in a machine that already runs.
  std::optional<api::Machine> machine;
  if (asked.mounts.empty() && asked.volumes.empty()) {
    machine = co_await placement_->claim(asked.shape);
  }
  if (!machine) {
    table_->save(entry, asked);
    if (plan.snapshot) {
      co_await snapshots_->fetch(*plan.snapshot);
    }
    co_await volumes_->prepare(asked.volumes, asked.shape.backend);
    const api::MachineOrder order{.id = asked.id,
                                  .shape = asked.shape,
                                  .mounts = asked.mounts,
                                  .volumes = volumes_->orders(asked.volumes, asked.shape.backend)};
    machine = co_await placement_->create(order);
  }

  // From here on, abandon() has a machine to destroy.
  entry->record.machine = std::move(machine);

  Record record = entry->record;
  record.id = record.machine->id;
  record.state = SandboxState::kRunning;
  record.running_since_ms = now_ms();
  record.shape.snapshot.reset();
  record.shape.template_name.reset();
  record.isolation = record.machine->isolation;
  record.expires_ms = expiry_after(ttl_seconds);
  table_->save(entry, std::move(record));
  co_await keep(entry->record.machine.value());
}

Task<> Lifecycle::keep(const api::Machine& machine) const {
  if (persistence_ == Persistence::kDurable) {
    co_await shielded(call_about(machine, api::backend::kKeep));
  }
}

Task<> Lifecycle::abandon(EntryPtr entry) {
  if (entry->is_live()) {
    table_->erase(entry);
    co_await release(entry, false);
  }
}

}  // namespace cloche::core
