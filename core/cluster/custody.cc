// How a sandbox passes from one node to another, and never runs on two.
//
// Only one that is archived can pass. Its node *offers* it, by putting its record in its title.
// Another may then *adopt* it: when its node has left, or asks. Before its node wakes, changes or
// deletes it, that must *recall* the offer. Each of the three is one compare-and-swap in the
// ledger, so of two nodes only one succeeds, and the other forgets the sandbox. No clock or lease
// decides.

#include <algorithm>

#include "cloche/host.h"
#include "core/cluster/scheduler.h"
#include "core/sandboxes/lifecycle.h"
#include "libs/crypto/crypto.h"

namespace cloche::core {
namespace {

api::Title title_of(const Record& record) {
  return {.id = record.id,
          .tenant = record.tenant,
          .ledger = record.hibernation ? record.hibernation->ledger : std::nullopt};
}

Record archive_in(const api::Title& title) {
  return decode<Record>(title.archive.value());
}

// All nodes come to the same answer, without a word between them.
std::string heir_to(const Record& record, const std::vector<api::NodeStatus>& members) {
  const auto claim = [&record](const api::NodeStatus& member) {
    return std::tuple(std::ranges::count(member.backends, record.shape.backend) > 0,
                      !member.draining, sha256(concat(member.name, " ", record.id)));
  };
  return std::ranges::max_element(members, {}, claim)->name;
}

}  // namespace

void Lifecycle::note_title(const Record& record) {
  if (cluster_->is_joined() && !is_offered(record)) {
    tasks_->spawn(quietly(discard(call(api::cluster::kNote, title_of(record)))));
  }
}

void Lifecycle::release_title(const Record& record) {
  if (cluster_->is_joined()) {
    tasks_->spawn(quietly(discard(call(api::cluster::kRelease, title_of(record)))));
  }
}

std::optional<std::string> Lifecycle::tie_of(const Record& record) const {
  if (!cluster_->is_joined()) {
    return "this node is in no cluster";
  }
  if (!snapshots_->has_shared_store()) {
    return "this node has no store that the others share";
  }
  if (!record.volumes.empty() || !record.mounts.empty()) {
    return "it has volumes or mounts, which are on this node";
  }
  if (record.state == api::SandboxState::kArchived && !is_offered(record)) {
    return "it was archived before the cluster could share it; wake it first";
  }
  return std::nullopt;
}

Task<> Lifecycle::hold_title(EntryPtr entry, bool offering) {
  if (!entry->is_live() || !is_offered(entry->record)) {
    co_return;
  }
  if (!cluster_->is_joined()) {
    throw Error(Code::kConflict,
                concat("sandbox ", entry->record.id, " was archived in a cluster, where another ",
                       "node may have it by now; start this node in that cluster again"));
  }

  api::Title title = title_of(entry->record);

  // A ledger that has never had the title cannot say whether another node has woken or deleted the
  // sandbox. But that node would have removed its snapshot.
  if (cluster_->ledger() && title.ledger != cluster_->ledger()) {
    const bool is_stored =
        co_await snapshots_->is_still_stored(entry->record.hibernation.value().snapshot);
    if (!is_stored) {
      co_return forget(entry);
    }
  }
  if (offering) {
    title.archive = encode(entry->record);
  }
  const api::Tenure tenure = co_await call(api::cluster::kHold, title);
  if (!tenure.held) {
    forget(entry);
  } else if (title.ledger != tenure.ledger) {
    Record record = entry->record;
    record.hibernation.value().ledger = tenure.ledger;
    table_->save(entry, std::move(record));
  }
}

Task<> Lifecycle::recall(EntryPtr entry) {
  if (is_offered(entry->record)) {
    co_await hold_title(entry, false);
    entry->require_usable();
    snapshots_->own(entry->record.hibernation.value().snapshot);
  }
}

Task<> Lifecycle::amend(EntryPtr entry, Task<> change) {
  return entry->record.hibernation ? entry->turn.run(amend_now(entry, std::move(change)))
                                   : std::move(change);
}

Task<> Lifecycle::amend_now(EntryPtr entry, Task<> change) {
  entry->require_usable();
  co_await and_then(recall_then(entry, std::move(change)), offer_again(entry));
}

Task<> Lifecycle::recall_then(EntryPtr entry, Task<> work) {
  co_await recall(entry);
  co_await work;
}

Task<> Lifecycle::offer_again(EntryPtr entry) {
  if (entry->is_live() && is_offered(entry->record)) {
    supervise(entry);
  }
  co_return;
}

void Lifecycle::forget(const EntryPtr& entry) {
  const std::string snapshot = entry->record.hibernation.value().snapshot;
  snapshots_->borrow(snapshot);
  entry->moved = true;
  table_->erase(entry);
  entry->hold.release();
  stop_supervising(entry);
  tasks_->spawn(snapshots_->drop(snapshot));
  activity_->publish("moved", entry->record);
}

Task<> Lifecycle::adopt(api::Title title) {
  return adoptions_.join(title.id, adopt_now(title));
}

Task<> Lifecycle::adopt_now(api::Title title) {
  Record record = archive_in(title);
  if (!snapshots_->has_shared_store()) {
    throw Error(Code::kUnsupported, concat("this node cannot take over sandbox ", title.id,
                                           ", since it has no store that the others share"));
  }

  // What is left from an earlier stay here must not pass for the sandbox.
  if (const EntryPtr earlier = table_->lookup(title.id)) {
    co_await earlier->turn.run(hold_title(earlier, true));
    if (!earlier->moved) {
      co_return;
    }
    co_await table_->database().sync();
  }

  const api::Tenure tenure = co_await call(api::cluster::kTake, title);
  if (!tenure.held) {
    co_return;
  }

  // If the node ends here, the title says whose it is, and the next adopts it again.
  record.hibernation.value().ledger = tenure.ledger;
  record.idempotency_key.reset();
  snapshots_->borrow(record.hibernation.value().snapshot);
  const std::vector<Record> records{record};
  const EntryPtr entry = table_->add_and_save(records).at(0);
  account_for(*entry);
  supervise(entry);
  log(CLOCHE_LOG_INFO, "took over sandbox ", title.id, " from ", title.node.value_or(""));
}

Task<> Lifecycle::adopt_orphans() {
  const api::Titles all = co_await call(api::cluster::kArchives, kNothing);
  const api::NodeStatus own = co_await call(api::member::kReport, kNothing);
  std::vector<api::NodeStatus> members{own};
  for (const auto& [name, peer] : cluster_->peers()) {
    members.push_back(peer);
  }

  for (const api::Title& title : all.titles) {
    const bool is_ours = title.node == cluster_->name();
    if (is_ours ? !table_->lookup(title.id)
                : !cluster_->peers().contains(title.node.value_or("")) &&
                      heir_to(archive_in(title), members) == cluster_->name()) {
      co_await quietly(adopt(title));
    }
  }
}

void Lifecycle::confirm_titles() {
  for (const auto& [row, entry] : std::map(table_->entries())) {
    if (entry->is_live() && is_offered(entry->record)) {
      supervise(entry);
    } else if (entry->is_live() && entry->record.state != api::SandboxState::kCreating) {
      note_title(entry->record);
    }
  }
}

Task<> Lifecycle::receive(api::Handover handover) {
  const api::Title wanted{.id = handover.id};
  const api::Title title = co_await call(api::cluster::kLocate, wanted);
  if (title.archive) {
    co_await adopt(title);
  }

  const EntryPtr entry = table_->find(handover.id);
  if (handover.wake) {
    co_await or_undo(wake(entry), entry->turn.run(give_back(entry)));
  }
}

// It is left on offer, for the node that it came from.
Task<> Lifecycle::give_back(EntryPtr entry) {
  co_await hold_title(entry, true);
  if (entry->is_live() && is_offered(entry->record)) {
    forget(entry);
  }
}

Task<std::string> Lifecycle::move_away(EntryPtr entry) {
  if (const std::optional<std::string> tie = tie_of(entry->record)) {
    throw Error(Code::kUnsupported, *tie);
  }
  const api::BackendInfo backend = co_await placement_->describe(entry->record.shape.backend);
  require_hibernation(backend);

  const bool was_running = !entry->record.hibernation;
  api::Shape shape = entry->record.shape;
  shape.memory_mb = was_running ? shape.memory_mb : 0;
  if (!cluster_->ledger() || peers_for(*cluster_, shape).empty()) {
    throw Error(Code::kNoCapacity, cluster_->ledger() ? "no other node has room for it"
                                                      : "the cluster's ledger is out of reach");
  }

  co_await hibernate(entry);
  Task<std::string> move = entry->turn.run(move_now(entry, shape, was_running));
  Task<> undo = was_running ? quietly(wake(entry)) : yield();
  co_return co_await shielded(or_undo(std::move(move), std::move(undo)));
}

Task<std::string> Lifecycle::move_now(EntryPtr entry, api::Shape shape, bool wake) {
  const bool asleep = co_await hibernate_now(entry, Callers::kWaiting);
  if (!asleep) {
    throw Error(Code::kConflict, "a caller is waiting on it");
  }
  co_await archive_now(entry);

  const api::Handover handover{.id = entry->record.id, .wake = wake};
  std::string trouble = "no other node has room for it";
  const std::vector<std::string> nodes = peers_for(*cluster_, shape);
  for (const std::string& node : nodes) {
    entry->require_usable();
    cluster_->expect_sandbox(node, shape.memory_mb);
    try {
      co_await cluster_->ask(node, Errand(api::member::kAdopt, handover));
      forget(entry);
      co_return node;
    } catch (const Error& error) {
      trouble = concat("the node ", quote(node), " did not take it: ", error.what());
    }
    co_await take_back(entry);
  }
  throw Error(Code::kNoCapacity, trouble);
}

// After a handover that has failed, or whose reply was lost.
Task<> Lifecycle::take_back(EntryPtr entry) {
  const api::Title title = co_await call(api::cluster::kLocate, title_of(entry->record));
  if (title.archive && archive_in(title).hibernation.value().snapshot ==
                           entry->record.hibernation.value().snapshot) {
    co_await call(api::cluster::kTake, title);
  }
  co_await hold_title(entry, true);
}

}  // namespace cloche::core
