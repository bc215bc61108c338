// The sandboxes that a node knows: in memory for speed, and in the database for the next node.
//
// An expired or lost sandbox stays for a while, so that its owner can learn what became of it.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "cloche/clock.h"
#include "core/sandboxes/database.h"
#include "core/tenants/admission.h"

namespace cloche::core {

// How many expired and lost sandboxes are remembered.
inline constexpr std::size_t kMaxEnded = 10'000;

// Operations in progress share an entry, so it can outlive its place in the table.
struct Entry {
  Row row = 0;
  Record record;
  Hold hold;
  bool erased = false;
  bool moved = false;  // It was erased because another node has it.

  int calls = 0;       // In progress.
  int operations = 0;  // Those of them that a caller is waiting on. They postpone expiry.
  Clock::time_point last_used = Clock::now();
  Signal changed;  // Its state changed, or its last call or operation ended.

  Turnstile turn{1};     // For whatever changes its machine.
  bool leaving = false;  // Whoever has the turn is taking the machine away.
  std::int64_t hibernations = 0;

  TaskGroup::Id lease_task = 0;
  std::vector<TaskGroup::Id> tasks;

  [[nodiscard]] bool is_live() const {
    return !erased && record.state != api::SandboxState::kExpired &&
           record.state != api::SandboxState::kLost;
  }

  // Whether a call can begin at once.
  [[nodiscard]] bool is_ready() const {
    return !erased && !leaving && record.state == api::SandboxState::kRunning;
  }

  // Throws unless the sandbox runs or can be woken, saying what became of it.
  void require_usable() const;
};

using EntryPtr = std::shared_ptr<Entry>;

class Table {
 public:
  Table(const std::optional<Path>& file, TaskGroup& tasks);

  // In memory alone, until it is saved.
  EntryPtr add(Record record);

  // Commits `record`, and only then makes it the entry's.
  void save(const EntryPtr& entry, Record record);
  Task<> save_durably(EntryPtr entry, Record record);

  // Commits all of them, or none.
  std::vector<EntryPtr> add_and_save(const std::vector<Record>& records);

  // For a sandbox that has ended. Neither fails: what a full disk refuses is written later.
  void save_end(const EntryPtr& entry);
  void erase(const EntryPtr& entry);

  // The first throws kNotFound, and the second returns null.
  [[nodiscard]] EntryPtr find(const std::string& id) const;
  [[nodiscard]] EntryPtr lookup(const std::string& id) const;

  // Null if the key is not in use.
  [[nodiscard]] EntryPtr with_idempotency_key(const TenantName& tenant,
                                              const std::string& key) const;

  Database& database() { return database_; }
  [[nodiscard]] const std::map<Row, EntryPtr>& entries() const { return by_row_; }

 private:
  EntryPtr index(Row row, Record record);
  void remember_ended(const EntryPtr& entry);
  bool try_write(Row row);
  void write_now_or_later(Row row);
  Task<> write_later(Row row);

  Database database_;
  TaskGroup* tasks_;
  Row last_row_ = 0;
  std::map<Row, EntryPtr> by_row_;
  std::unordered_map<std::string, EntryPtr> by_id_;
  std::unordered_map<std::string, EntryPtr> by_idempotency_key_;
  std::deque<EntryPtr> ended_;
};

Error no_such_sandbox(const std::string& id);

// An idempotency key, apart from those of all other tenants.
std::string scoped_key(const TenantName& tenant, const std::string& key);

// Whether another node may have taken it.
inline bool is_offered(const Record& record) {
  return record.hibernation && record.hibernation->offered;
}

// A record as clients see it.
api::Sandbox view_of(const Record& record, std::optional<std::string> node = std::nullopt);

}  // namespace cloche::core
