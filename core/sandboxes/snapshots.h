// Where snapshots are: each in DATA/snapshots/v1/ID, or in the store under that id, or in both.
// Backends know what is in them, and records say which are needed.
//
// A snapshot is whole before a record names it, and is removed only after none does. So a crash
// leaves at worst one that nobody needs, which the next start sweeps.
#pragma once

#include <memory>
#include <set>

#include "cloche/api/backend.h"
#include "core/sandboxes/documents.h"

namespace cloche::core {

class Snapshots {
 public:
  // While a copy of it exists, the snapshot's folder stays.
  using Use = std::shared_ptr<void>;

  struct Taken {
    std::string id;
    api::SnapshotReport report;
  };

  // A node that does not last must leave nothing in a store.
  Snapshots(const Path& data_dir, bool lasting, Database& database, TaskGroup& tasks)
      : root_(data_dir / "snapshots/v1"),
        lasting_(lasting),
        database_(&database),
        stored_(database, "stored"),
        tasks_(&tasks) {}

  Task<> recover(std::set<std::string> needed);

  [[nodiscard]] bool has_store() const { return store_.has_value(); }
  [[nodiscard]] bool has_shared_store() const { return is_store_shared_; }
  [[nodiscard]] bool is_shared(const std::string& id) const;
  [[nodiscard]] Path folder_of(const std::string& id) const { return root_ / id; }
  [[nodiscard]] bool has_any_in_use() const { return !uses_.empty(); }

  // Fills in the order's folder. On failure nothing is left.
  Task<Taken> take(api::SnapshotOrder order);

  Use use(const std::string& id);

  // Gives its folder, from the store if need be.
  Task<Path> fetch(std::string id);

  // Does nothing without a store.
  Task<> store(std::string id, std::string image_digest);

  // For one in the shared store: whether dropping it is to leave it there, or remove it.
  void borrow(const std::string& id);
  void own(const std::string& id);
  [[nodiscard]] bool is_borrowed(const std::string& id) const;

  // Asks the shared store itself.
  [[nodiscard]] Task<bool> is_still_stored(std::string id) const;

  // Removes the folder of one that is in the store, unless it is in use or was within `unused`.
  Task<> drop_copy(std::string id, Duration unused = {});

  // Removes it everywhere: before it returns, or else once it is out of use. It never fails.
  Task<> drop(std::string id);

 private:
  Task<> choose_store();
  Task<> fetch_from_store(std::string id);
  Task<> drop_when_unused(std::string id);
  Task<> remove_from_store(std::string id);

  Path root_;
  bool lasting_;
  Database* database_;

  // Written before a put and erased after a remove, so it covers all that the store may hold.
  Documents<StoredRecord> stored_;

  TaskGroup* tasks_;
  SharedWork fetches_{*tasks_};
  std::optional<std::string> store_;  // Where new ones go.
  bool is_store_shared_ = false;
  std::map<std::string, std::weak_ptr<void>> uses_;
  Signal use_ended_;
};

// The most that the backend can give, or else what was asked for. Throws kUnsupported.
api::Contents choose_contents(const api::BackendInfo& backend, std::optional<api::Contents> asked);

}  // namespace cloche::core
