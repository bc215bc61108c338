#include "core/sandboxes/catalogue.h"

#include "cloche/host.h"

namespace cloche::core {

Catalogue::Catalogue(const char* kind, const Lifecycle::Parts& parts, OnChange on_change)
    : prefix_(concat(kind, "s/")),
      records_(parts.table.database(), kind),
      on_change_(std::move(on_change)),
      database_(&parts.table.database()),
      snapshots_(&parts.snapshots),
      admission_(&parts.admission),
      cluster_(&parts.cluster),
      tasks_(&parts.tasks) {
  for (const std::string& key : records_.keys()) {
    account_for(key);
  }
}

Task<> Catalogue::add(std::string key, CheckpointRecord record) {
  co_await or_undo(store_and_commit(key, record), snapshots_->drop(record.id));
  co_await database_->sync();
  co_await shielded(quietly(writing_.run(share(key))));
}

Task<> Catalogue::store_and_commit(std::string key, CheckpointRecord record) {
  const std::int64_t replaced = find(key) == nullptr ? 0 : find(key)->size_bytes;
  const api::Holdings size{.storage_bytes =
                               std::max<std::int64_t>(record.size_bytes - replaced, 0)};
  const Hold meanwhile = co_await admission_->claim(record.tenant, size);
  co_await snapshots_->store(record.id, record.image_digest);
  co_await writing_.run(commit(key, record));
}

Task<> Catalogue::commit(std::string key, CheckpointRecord record) {
  if (const std::optional<std::string> replaced = set(key, std::move(record))) {
    co_await snapshots_->drop(*replaced);
  }
}

Task<> Catalogue::remove(std::string key) {
  return writing_.run(remove_now(std::move(key)));
}

Task<> Catalogue::remove_now(std::string key) {
  if (const CheckpointRecord* record = find(key);
      record != nullptr && snapshots_->is_borrowed(record->id) && cluster_->is_joined()) {
    const std::string id = record->id;
    co_await shielded(write(key, std::nullopt));

    // The ledger never had it, or else we have yet to hear.
    if (record = find(key); record == nullptr || record->id != id) {
      co_return;
    }
    snapshots_->own(id);
  }
  if (const std::optional<std::string> removed = set(key, std::nullopt)) {
    co_await snapshots_->drop(*removed);
  }
}

Task<> Catalogue::share_all() {
  const std::vector<std::string> keys = records_.keys();
  for (const std::string& key : keys) {
    co_await writing_.run(share(key));
  }
}

Task<> Catalogue::share(std::string key) {
  if (find(key) == nullptr) {
    co_return;
  }
  const CheckpointRecord record = *find(key);
  if (!cluster_->ledger() || record.ledger == cluster_->ledger() ||
      !snapshots_->is_shared(record.id)) {
    co_return;
  }

  // If any ledger may have had it, another node may have deleted it since.
  bool is_stored = true;
  if (snapshots_->is_borrowed(record.id)) {
    is_stored = co_await snapshots_->is_still_stored(record.id);
  }
  if (const CheckpointRecord* now = find(key); now == nullptr || *now != record) {
    co_return;
  }
  if (is_stored) {
    snapshots_->borrow(record.id);
    co_await write(key, record);
  } else {
    co_await snapshots_->drop(set(key, std::nullopt).value());
  }
}

// Our own records change as we observe the write.
Task<> Catalogue::write(std::string key, std::optional<CheckpointRecord> record) {
  api::Document document{.key = prefix_ + key};
  if (record) {
    document.value = encode(*record);
  }
  const api::Document before = co_await call(api::cluster::kWrite, document);

  const std::string outdated = before.value ? decode<CheckpointRecord>(*before.value).id : "";
  if (!outdated.empty() && (!record || record->id != outdated)) {
    snapshots_->own(outdated);
    co_await snapshots_->drop(outdated);
  }
}

void Catalogue::observe(const api::News& news) {
  std::set<std::string> gone;
  if (news.whole) {
    std::ranges::copy(records_.keys(), std::inserter(gone, gone.end()));
  }
  for (const api::Document& document : news.documents) {
    if (!document.key.starts_with(prefix_)) {
      continue;
    }
    const std::string key = document.key.substr(prefix_.size());
    if (document.value) {
      gone.erase(key);
      observe_one(key, decode<CheckpointRecord>(*document.value));
    } else {
      gone.insert(key);
    }
  }

  // One that this ledger has never had is not gone, but has yet to be shared.
  for (const std::string& key : gone) {
    if (const CheckpointRecord* record = find(key);
        record != nullptr && record->ledger == news.ledger) {
      tasks_->spawn(snapshots_->drop(set(key, std::nullopt).value()));
    }
  }
}

void Catalogue::observe_one(const std::string& key, CheckpointRecord record) {
  record.ledger = cluster_->ledger();
  const CheckpointRecord* ours = find(key);
  if (!snapshots_->has_shared_store() || (ours != nullptr && *ours == record)) {
    return;
  }

  // A template of ours stays if it is about to replace this one, or can be nowhere but here.
  if (ours != nullptr && ours->id != record.id && ours->ledger != record.ledger &&
      (ours->created_ms > record.created_ms || !snapshots_->is_shared(ours->id))) {
    return;
  }
  snapshots_->borrow(record.id);
  if (const std::optional<std::string> replaced = set(key, std::move(record))) {
    tasks_->spawn(snapshots_->drop(*replaced));
  }
}

std::optional<std::string> Catalogue::set(const std::string& key,
                                          std::optional<CheckpointRecord> record) {
  std::optional<std::string> replaced;
  if (const CheckpointRecord* old = find(key);
      old != nullptr && (!record || record->id != old->id)) {
    replaced = old->id;
  }
  record ? records_.save(key, std::move(*record)) : records_.erase(key);
  account_for(key);
  on_change_(key);
  return replaced;
}

void Catalogue::account_for(const std::string& key) {
  if (const CheckpointRecord* record = find(key)) {
    holds_[key] = Hold(*admission_, record->tenant, {.storage_bytes = record->size_bytes},
                       record->ledger ? Hold::Scope::kCluster : Hold::Scope::kNode);
  } else {
    holds_.erase(key);
  }
}

}  // namespace cloche::core
