// The records of checkpoints, or of templates, by key. In a cluster they are documents of the
// ledger too, and each node has them all.
//
// A new record commits here first, so that it needs no ledger, and is shared when it can be. From
// then on its snapshot is the cluster's, and only the node that takes it out of the ledger removes
// that from the store.
#pragma once

#include <functional>

#include "core/sandboxes/lifecycle.h"

namespace cloche::core {

class Catalogue {
 public:
  using OnChange = std::function<void(const std::string& key)>;

  Catalogue(const char* kind, const Lifecycle::Parts& parts, OnChange on_change);

  [[nodiscard]] const std::map<std::string, CheckpointRecord>& all() const {
    return records_.all();
  }
  [[nodiscard]] const CheckpointRecord* find(const std::string& key) const {
    return records_.find(key);
  }

  // Puts the snapshot in the store, and replaces any record of that key. On failure the snapshot
  // is dropped.
  Task<> add(std::string key, CheckpointRecord record);

  // Does nothing if there is no such record.
  Task<> remove(std::string key);

  void observe(const api::News& news);

  // Shares those that the ledger lacks.
  Task<> share_all();

 private:
  Task<> store_and_commit(std::string key, CheckpointRecord record);
  Task<> commit(std::string key, CheckpointRecord record);
  Task<> share(std::string key);
  Task<> remove_now(std::string key);
  Task<> write(std::string key, std::optional<CheckpointRecord> record);
  void observe_one(const std::string& key, CheckpointRecord record);
  void account_for(const std::string& key);

  // Returns the snapshot of the record that was there, unless that is the same.
  std::optional<std::string> set(const std::string& key, std::optional<CheckpointRecord> record);

  std::string prefix_;  // Of its documents.
  Documents<CheckpointRecord> records_;
  std::map<std::string, Hold> holds_;
  OnChange on_change_;
  Turnstile writing_{1};

  Database* database_;
  Snapshots* snapshots_;
  Admission* admission_;
  Cluster* cluster_;
  TaskGroup* tasks_;
};

}  // namespace cloche::core
