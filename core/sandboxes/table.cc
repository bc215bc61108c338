#include "core/sandboxes/table.h"

namespace cloche::core {

using api::SandboxState;

void Entry::require_usable() const {
  if (erased) {
    throw Error(Code::kNotFound, concat("sandbox ", record.id, " was deleted"));
  }

  switch (record.state) {
    case SandboxState::kRunning:
    case SandboxState::kHibernated:
    case SandboxState::kArchived:
      return;
    case SandboxState::kCreating:
      throw Error(Code::kConflict, concat("sandbox ", record.id, " is still being created"));
    case SandboxState::kExpired:
      throw Error(
          Code::kSandboxExpired,
          concat("sandbox ", record.id, " expired at ", rfc3339(record.expires_ms.value_or(0)),
                 " and was deleted; give the next a longer ttl_seconds, or extend its lease"));
    case SandboxState::kLost:
      throw Error(Code::kSandboxLost,
                  concat("sandbox ", record.id, " was lost: ", record.cause.value_or("")));
  }
}

void Entry::begin_call(bool passive) {
  ++calls;
  operations += passive ? 0 : 1;
}

void Entry::end_call(bool passive) {
  --calls;
  operations -= passive ? 0 : 1;
  last_used = Clock::now();
  if (operations == 0) {
    changed.notify();
  }
}

Table::Table(const std::optional<Path>& file, TaskGroup& tasks) : database_(file, tasks) {
  for (auto& [row, record] : database_.load()) {
    last_row_ = row;
    remember_ended(index(row, std::move(record)));
  }
}

EntryPtr Table::add(Record record) {
  return index(++last_row_, std::move(record));
}

void Table::save(const EntryPtr& entry, Record record) {
  database_.save(entry->row, record);

  // A sandbox takes the id of the warm machine that it gets.
  if (record.id != entry->record.id) {
    by_id_.erase(entry->record.id);
    by_id_[record.id] = entry;
  }
  entry->record = std::move(record);
  entry->changed.notify();
  remember_ended(entry);
}

Task<> Table::save_durably(EntryPtr entry, Record record) {
  save(entry, std::move(record));
  co_await database_.sync();
}

std::vector<EntryPtr> Table::add_and_save(const std::vector<Record>& records) {
  std::map<Row, Record> rows;
  for (const Record& record : records) {
    rows[++last_row_] = record;
  }
  database_.save_all(rows);

  std::vector<EntryPtr> entries;
  entries.reserve(rows.size());
  for (auto& [row, record] : rows) {
    entries.push_back(index(row, std::move(record)));
  }
  return entries;
}

void Table::erase(const EntryPtr& entry) {
  if (std::exchange(entry->erased, true)) {
    return;
  }

  // Memory first: if the disk is full, the next node finds a record with no machine, and copes.
  entry->changed.notify();
  by_id_.erase(entry->record.id);
  if (entry->record.idempotency_key) {
    by_idempotency_key_.erase(*entry->record.idempotency_key);
  }
  const auto kept_alive = by_row_.extract(entry->row);
  database_.erase(entry->row);
}

EntryPtr Table::find(const std::string& id) const {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) {
    throw Error(Code::kNotFound, concat("there is no sandbox ", quote(id)));
  }
  return found->second;
}

EntryPtr Table::with_idempotency_key(const std::string& key) const {
  const auto found = by_idempotency_key_.find(key);
  return found == by_idempotency_key_.end() ? nullptr : found->second;
}

EntryPtr Table::index(Row row, Record record) {
  auto entry = std::make_shared<Entry>();
  entry->row = row;
  entry->record = std::move(record);

  by_row_[row] = entry;
  by_id_[entry->record.id] = entry;
  if (entry->record.idempotency_key) {
    by_idempotency_key_[*entry->record.idempotency_key] = entry;
  }
  return entry;
}

void Table::remember_ended(const EntryPtr& entry) {
  if (entry->is_live()) {
    return;
  }

  ended_.push_back(entry);
  if (ended_.size() > kMaxEnded) {
    const EntryPtr oldest = std::move(ended_.front());
    ended_.pop_front();
    erase(oldest);
  }
}

api::Sandbox view_of(const Record& record) {
  api::Sandbox view{
      .id = record.id,
      .state = record.state,
      .backend = record.shape.backend,
      .isolation = record.isolation,
      .image = record.shape.image,
      .cpus = record.shape.cpus,
      .memory_mb = record.shape.memory_mb,
      .disk_mb = record.shape.disk_mb,
      .unenforced = record.unenforced,
      .labels = record.labels,
      .volumes = record.volumes,
      .parent_id = record.lineage.parent_id,
      .checkpoint_id = record.lineage.checkpoint_id,
      .template_name = record.lineage.template_name,
      .created_at = rfc3339(record.created_ms),
  };
  if (record.idle != IdlePolicy()) {
    view.hibernate_after_seconds = record.idle.hibernate_after_seconds;
    view.archive_after_seconds = record.idle.archive_after_seconds;
  }
  if (record.expires_ms) {
    view.expires_at = rfc3339(*record.expires_ms);
  }
  if (record.admission) {
    view.egress = record.admission->egress;
  }
  if (record.machine) {
    view.source = record.machine->source;
    view.transport = record.machine->channel.transport;
    view.image_digest = record.machine->image_digest;
    view.disk = record.machine->disk;
    view.disk_mb = record.machine->disk_mb;
  }
  return view;
}

}  // namespace cloche::core
