// Forking. The children's records commit together, once all of their machines run. Until then
// nothing names those, so a crash or a failure leaves none.
#include <thread>

#include "cloche/call.h"
#include "cloche/random.h"
#include "core/sandboxes/attendance.h"
#include "core/sandboxes/lifecycle.h"
#include "core/sandboxes/validation.h"

namespace cloche::core {
namespace {

Record child_of(const Record& parent, api::Child child) {
  child.env.insert(parent.env.begin(), parent.env.end());
  child.labels.insert(parent.labels.begin(), parent.labels.end());
  validate(child);

  return {.id = random_name(),
          .tenant = parent.tenant,
          .state = api::SandboxState::kRunning,
          .shape = parent.shape,
          .isolation = parent.isolation,
          .unenforced = parent.unenforced,
          .env = std::move(child.env),
          .labels = std::move(child.labels),
          .created_ms = now_ms(),
          .reserves_memory = parent.reserves_memory,
          .admission = parent.admission,
          .mounts = parent.mounts,
          .volumes = parent.volumes,
          .lineage = {.parent_id = parent.id, .last_checkpoint = parent.lineage.last_checkpoint},
          .idle = parent.idle};
}

}  // namespace

struct Lifecycle::Brood {
  Forked result;
  Hold hold;                    // For all of them.
  std::vector<Record> records;  // Each has taken its volumes.
  std::optional<std::string> snapshot;
};

Task<Forked> Lifecycle::fork(EntryPtr parent, api::ForkSpec spec) {
  spec.ttl_seconds = checked_ttl(spec.ttl_seconds);
  spec.children.resize(spec.children.empty() ? spec.count.value_or(1) : spec.children.size());
  if (has_writable(parent->record.volumes)) {
    throw Error(Code::kConflict,
                concat("sandbox ", parent->record.id, " cannot fork, because it writes to a ",
                       "volume, which has only one writer; attach volumes read-only"));
  }

  Brood brood;
  const api::BackendInfo backend = co_await placement_->describe(parent->record.shape.backend);
  brood.result.contents = choose_contents(backend, spec.contents);
  co_await or_undo(raise(parent, spec, brood), abandon(brood));

  for (const EntryPtr& child : brood.result.children) {
    supervise_soon(child);
    activity_->publish("created", child->record);
  }
  co_await snapshots_->drop(brood.snapshot.value());
  co_return std::move(brood.result);
}

Task<> Lifecycle::raise(EntryPtr parent, const api::ForkSpec& spec, Brood& brood) {
  co_await attend(parent, with_machine(parent, conceive(parent, spec, brood)));

  Turnstile starting(2 * std::int64_t{std::max(1U, std::thread::hardware_concurrency())});
  std::vector<Task<>> starts;
  starts.reserve(brood.records.size());
  for (Record& child : brood.records) {
    starts.push_back(starting.run(start_child(child, brood)));
  }
  co_await all_of(std::move(starts));

  for (Record& child : brood.records) {
    child.expires_ms = expiry_after(spec.ttl_seconds.value());
  }
  brood.result.children = table_->add_and_save(brood.records);
  for (const EntryPtr& child : brood.result.children) {
    account_for(*child);
  }
  brood.hold.release();
}

Task<> Lifecycle::conceive(EntryPtr parent, const api::ForkSpec& spec, Brood& brood) {
  api::Holdings all;
  for (std::size_t count = 0; count < spec.children.size(); ++count) {
    all += holdings_of(parent->record);
  }
  brood.hold = co_await admission_->claim(parent->record.tenant, all);

  for (const api::Child& child : spec.children) {
    Record record = child_of(parent->record, child);
    volumes_->take(record.id, record.volumes);
    brood.records.push_back(std::move(record));
  }

  const api::SnapshotOrder order{.machine = parent->record.machine.value(),
                                 .contents = brood.result.contents};
  const Snapshots::Taken taken = co_await snapshots_->take(order);
  brood.snapshot = taken.id;
  brood.result.pause_ms = taken.report.pause_ms;
}

Task<> Lifecycle::start_child(Record& child, const Brood& brood) {
  api::MachineOrder order{.id = child.id,
                          .shape = child.shape,
                          .volumes = volumes_->orders(child.volumes, child.shape.backend)};
  order.shape.snapshot = co_await snapshots_->fetch(brood.snapshot.value());

  // A snapshot of memory has them already.
  if (brood.result.contents == api::Contents::kDisk) {
    order.mounts = child.mounts;
  }
  child.machine = co_await call(order.shape.backend, api::backend::kCreate, order);
  co_await keep(child.machine.value());
}

Task<> Lifecycle::abandon(Brood& brood) {
  std::vector<Task<>> endings;
  for (const Record& child : brood.records) {
    if (child.machine) {
      endings.push_back(destroy(*child.machine));
    }
  }
  if (brood.snapshot) {
    endings.push_back(snapshots_->drop(*brood.snapshot));
  }
  co_await all_of(std::move(endings));

  for (const Record& child : brood.records) {
    volumes_->give_back(child.id, child.volumes, true);
  }
}

}  // namespace cloche::core
