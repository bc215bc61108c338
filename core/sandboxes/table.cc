#include "core/sandboxes/table.h"

#include "cloche/host.h"

namespace cloche::core {

using api::SandboxState;

void Entry::require_usable() const {
  if (erased) {
    throw Error(Code::kNotFound, concat("sandbox ", record.id,
                                        moved ? " has moved to another node" : " was deleted"));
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

Table::Table(const std::optional<Path>& file, TaskGroup& tasks)
    : database_(file, tasks), tasks_(&tasks) {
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

void Table::save_end(const EntryPtr& entry) {
  write_now_or_later(entry->row);
  remember_ended(entry);
}

void Table::erase(const EntryPtr& entry) {
  if (std::exchange(entry->erased, true)) {
    return;
  }

  entry->changed.notify();
  by_id_.erase(entry->record.id);
  if (entry->record.idempotency_key) {
    by_idempotency_key_.erase(scoped_key(entry->record.tenant, *entry->record.idempotency_key));
  }
  const auto kept_alive = by_row_.extract(entry->row);
  write_now_or_later(entry->row);
}

EntryPtr Table::find(const std::string& id) const {
  EntryPtr entry = lookup(id);
  if (!entry) {
    throw no_such_sandbox(id);
  }
  return entry;
}

EntryPtr Table::lookup(const std::string& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

EntryPtr Table::with_idempotency_key(const TenantName& tenant, const std::string& key) const {
  const auto found = by_idempotency_key_.find(scoped_key(tenant, key));
  return found == by_idempotency_key_.end() ? nullptr : found->second;
}

EntryPtr Table::index(Row row, Record record) {
  auto entry = std::make_shared<Entry>();
  entry->row = row;
  entry->record = std::move(record);

  by_row_[row] = entry;
  by_id_[entry->record.id] = entry;
  if (entry->record.idempotency_key) {
    by_idempotency_key_[scoped_key(entry->record.tenant, *entry->record.idempotency_key)] = entry;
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

bool Table::try_write(Row row) {
  try {
    const auto found = by_row_.find(row);
    found == by_row_.end() ? database_.erase(row) : database_.save(row, found->second->record);
    return true;
  } catch (const Error& error) {
    log(CLOCHE_LOG_ERROR, error.what());
    return false;
  }
}

void Table::write_now_or_later(Row row) {
  if (!try_write(row)) {
    tasks_->spawn(write_later(row));
  }
}

// If the node ends first, the next finds a record with no machine, and copes.
Task<> Table::write_later(Row row) {
  do {
    co_await sleep_for(std::chrono::seconds(5));
  } while (!try_write(row));
}

Error no_such_sandbox(const std::string& id) {
  return {Code::kNotFound, concat("there is no sandbox ", quote(id))};
}

std::string scoped_key(const TenantName& tenant, const std::string& key) {
  return concat(tenant.value_or(""), "/", key);
}

api::Sandbox view_of(const Record& record, std::optional<std::string> node) {
  api::Sandbox view{
      .id = record.id,
      .state = record.state,
      .tenant = record.tenant,
      .node = std::move(node),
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
  for (api::VolumeUse& use : view.volumes) {
    use.name = record.tenant ? name_in(use.name) : use.name;
  }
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
