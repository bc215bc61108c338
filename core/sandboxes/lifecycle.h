// The life of a sandbox:
//
//   creating -> running -> hibernated -> archived
//                  ^-----------'------------'       a wake
//
// Each of those three can expire, one that runs can be lost, and all but the first can be deleted.
//
// A record commits before anybody is told of it, and what it names is whole by then: a machine
// that can outlive the node, or a durable snapshot. So a crash at any point leaves the sandbox as
// it was before or as it is after. One change is made at a time, in the entry's `turn`.
#pragma once

#include <cstdint>

#include "core/config.schema.h"
#include "core/sandboxes/activity.h"
#include "core/sandboxes/snapshots.h"
#include "core/sandboxes/table.h"
#include "core/sandboxes/volumes.h"

namespace cloche::core {

// Whether a node's sandboxes and secrets outlive it.
enum class Persistence : std::uint8_t { kNone, kDurable };

// What a create comes to.
struct Plan {
  Choice choice;
  Lineage lineage;
  std::map<std::string, std::string> env;  // Of its checkpoint or template.
  std::optional<std::string> snapshot;
  Snapshots::Use use;
};

struct Forked {
  std::vector<EntryPtr> children;
  api::Contents contents{};
  double pause_ms = 0;
};

class Lifecycle {
 public:
  struct Parts {
    const Config& config;
    Tenants& tenants;
    Cluster& cluster;
    Admission& admission;
    Activity& activity;
    Table& table;
    Placement& placement;
    Snapshots& snapshots;
    Volumes& volumes;
    TaskGroup& tasks;
  };

  Lifecycle(Persistence persistence, const Parts& parts)
      : config_(&parts.config),
        persistence_(persistence),
        tenants_(&parts.tenants),
        cluster_(&parts.cluster),
        admission_(&parts.admission),
        activity_(&parts.activity),
        table_(&parts.table),
        placement_(&parts.placement),
        snapshots_(&parts.snapshots),
        volumes_(&parts.volumes),
        tasks_(&parts.tasks) {}

  // Takes over the sandboxes of the previous node, and has backends remove all else.
  Task<> recover();

  // Returns a running sandbox. With an idempotency key, it may be one made earlier.
  Task<EntryPtr> create(const api::CreateCall& request, Plan plan);
  Task<> renew(EntryPtr entry, double ttl_seconds);
  Task<> remove(EntryPtr entry);

  Task<Forked> fork(EntryPtr parent, api::ForkSpec spec);
  Task<> hibernate(EntryPtr entry);

  // The sandbox is ready when this returns, and stays so until the caller next waits.
  Task<> wake(EntryPtr entry);

  // Runs `work` while the sandbox has a machine, and nothing else changes it.
  template <class T>
  Task<T> with_machine(EntryPtr entry, Task<T> work) {
    return entry->turn.run(wake_then(entry, std::move(work)));
  }

  // Runs a change to the record, of a sandbox that another node might be taking.
  Task<> amend(EntryPtr entry, Task<> change);

  // The rest are for a cluster. This one returns the node that has the sandbox now.
  Task<std::string> move_away(EntryPtr entry);
  Task<> receive(api::Handover handover);

  // Another node may be quicker.
  Task<> adopt(api::Title title);
  Task<> adopt_orphans();

  // After the ledger was out of reach.
  void confirm_titles();

 private:
  struct Brood;

  // Those with a call in progress, or only those whose call is not passive.
  enum class Callers : std::uint8_t { kAll, kWaiting };

  template <class T>
  Task<T> wake_then(EntryPtr entry, Task<T> work) {
    co_await wake_now(entry);
    co_return co_await work;
  }

  // lifecycle.cc
  [[nodiscard]] double checked_ttl(std::optional<double> asked) const;
  [[nodiscard]] Record new_record(const api::CreateCall& request, Plan& plan) const;
  Task<EntryPtr> admit(const api::CreateCall& request, Record record);
  void account_for(Entry& entry) const;
  Task<> renew_now(EntryPtr entry, double ttl_seconds);
  Task<> launch(EntryPtr entry, double ttl_seconds, const Plan& plan);
  Task<> keep(const api::Machine& machine) const;
  Task<> abandon(EntryPtr entry);
  Task<> remove_now(EntryPtr entry);

  // supervision.cc
  void supervise_soon(const EntryPtr& entry);
  Task<> start_supervision();
  void supervise(const EntryPtr& entry);
  void stop_supervising(const EntryPtr& entry);
  void restart_lease(const EntryPtr& entry);
  Task<> expire_when_due(EntryPtr entry);
  Task<> expire_now(EntryPtr entry);
  Task<> notice_loss(EntryPtr entry);
  Task<> end(EntryPtr entry, api::SandboxState state, std::optional<std::string> cause);
  static Task<bool> flush_volumes(EntryPtr entry);
  Task<> release(EntryPtr entry, bool flushed);

  // hibernation.cc
  [[nodiscard]] IdlePolicy checked_idle_policy(const api::SandboxSpec& spec,
                                               const api::BackendInfo& backend) const;
  [[nodiscard]] std::optional<std::int64_t> end_of_hibernation() const;
  Task<bool> hibernate_now(EntryPtr entry, Callers spared);
  Task<> fall_asleep(EntryPtr entry, Snapshots::Taken snapshot);
  Task<> wake_now(EntryPtr entry);
  Task<> restore(EntryPtr entry);
  Task<> get_up(EntryPtr entry, api::Machine machine, Hold& room);
  Task<> hibernate_when_idle(EntryPtr entry);
  Task<> hibernate_if_idle(EntryPtr entry);
  Task<> archive_when_due(EntryPtr entry);
  Task<> archive_now(EntryPtr entry);

  // forks.cc
  Task<> conceive(EntryPtr parent, const api::ForkSpec& spec, Brood& brood);
  Task<> raise(EntryPtr parent, const api::ForkSpec& spec, Brood& brood);
  Task<> start_child(Record& child, const Brood& brood);
  Task<> abandon(Brood& brood);

  // ../cluster/custody.cc
  void note_title(const Record& record);
  void release_title(const Record& record);
  [[nodiscard]] std::optional<std::string> tie_of(const Record& record) const;  // To this node.
  Task<> hold_title(EntryPtr entry, bool offering);
  Task<> recall(EntryPtr entry);
  Task<> recall_then(EntryPtr entry, Task<> work);
  Task<> amend_now(EntryPtr entry, Task<> change);
  Task<> offer_again(EntryPtr entry);
  void forget(const EntryPtr& entry);
  Task<> adopt_now(api::Title title);
  Task<> give_back(EntryPtr entry);
  Task<std::string> move_now(EntryPtr entry, api::Shape shape, bool wake);
  Task<> take_back(EntryPtr entry);

  const Config* config_;
  Persistence persistence_;
  Tenants* tenants_;
  Cluster* cluster_;
  Admission* admission_;
  Activity* activity_;
  Table* table_;
  Placement* placement_;
  Snapshots* snapshots_;
  Volumes* volumes_;
  TaskGroup* tasks_;

  std::vector<EntryPtr> unsupervised_;
  SharedWork adoptions_{*tasks_};
};

// What a sandbox takes of the node and of its tenant's quotas, in its present state.
api::Holdings holdings_of(const Record& record);

// Throws kUnsupported.
void require_hibernation(const api::BackendInfo& backend);

// Nothing for a ttl of 0.
std::optional<std::int64_t> expiry_after(double ttl_seconds);

}  // namespace cloche::core
