// The life of a sandbox:
//
//   creating -> running -> expired | lost
//
// and from any of the last three, deleted. A record commits before anybody is told of it, and a
// machine may outlive the node only once its record says running. So a crash at any point leaves
// either a sandbox that the next node adopts, or nothing.
#pragma once

#include <cstdint>

#include "core/config.schema.h"
#include "core/sandboxes/placement.h"
#include "core/sandboxes/table.h"

namespace cloche::core {

// Whether a node's sandboxes and secrets outlive it.
enum class Persistence : std::uint8_t { kNone, kDurable };

class Lifecycle {
 public:
  Lifecycle(const Config& config, Persistence persistence, Table& table, Placement& placement,
            TaskGroup& tasks)
      : config_(&config),
        persistence_(persistence),
        table_(&table),
        placement_(&placement),
        tasks_(&tasks) {}

  // Takes over the sandboxes of the previous node, and has backends remove all else.
  Task<> recover();

  // Returns a running sandbox. With an idempotency key, it may be one made earlier.
  Task<EntryPtr> create(const api::CreateCall& request);
  void renew(const EntryPtr& entry, double ttl_seconds);
  Task<> remove(EntryPtr entry);

 private:
  [[nodiscard]] double checked_ttl(std::optional<double> asked) const;
  Task<EntryPtr> admit(const api::CreateCall& request, Record record);
  Task<> wait_for_room(Clock::time_point deadline);
  Task<> launch(EntryPtr entry, double ttl_seconds, const std::vector<api::Mount>& mounts);
  Task<> abandon(EntryPtr entry);
  void forget(const EntryPtr& entry);

  void supervise_soon(const EntryPtr& entry);
  Task<> start_supervision();
  void supervise(const EntryPtr& entry);
  void restart_lease(const EntryPtr& entry);
  Task<> expire_when_due(EntryPtr entry);
  Task<> notice_loss(EntryPtr entry);
  Task<> end(EntryPtr entry, api::SandboxState state, std::optional<std::string> cause);
  Task<> release(EntryPtr entry);
  void publish(const char* event, const Record& record);

  const Config* config_;
  Persistence persistence_;
  Table* table_;
  Placement* placement_;
  TaskGroup* tasks_;

  std::int64_t places_taken_ = 0;
  Signal place_freed_;
  std::vector<EntryPtr> unsupervised_;
  std::vector<std::string> listeners_;
};

}  // namespace cloche::core
