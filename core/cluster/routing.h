// Finds the node that has a sandbox, and takes a call there.
//
// A title in the ledger names that node. It is written a moment after the create, so without one,
// or without the ledger, all members are asked.
#pragma once

#include <functional>

#include "core/cluster/cluster.h"
#include "core/sandboxes/lifecycle.h"
#include "libs/base/recent.h"

namespace cloche::core {

class Routing {
 public:
  Routing(Cluster& cluster, Lifecycle& lifecycle, Table& table)
      : cluster_(&cluster), lifecycle_(&lifecycle), table_(&table) {}

  // For a sandbox that is not here. Returns the reply, or nothing if the sandbox is here by now.
  Task<std::optional<std::string>> to_owner(api::Caller caller, std::string id, Errand errand,
                                            Fds& fds);

  void remember(const std::string& id, std::string node);

 private:
  static constexpr std::size_t kMaxSightings = 100'000;

  struct Sighting {
    std::string node;
    Clock::time_point until;
  };

  Task<api::Title> locate(const api::Caller& caller, std::string id);
  Task<std::optional<std::string>> without_owner(api::Title title, const Errand& errand);

  Cluster* cluster_;
  Lifecycle* lifecycle_;
  Table* table_;
  Recent<std::string, Sighting> sightings_{kMaxSightings};
};

// Both throw kNoCapacity for a sandbox that moves faster than a call can follow it.
//
// This one is for a call that is to go on to yet another node.
void require_hop_left(const api::Caller& caller, const std::string& id);

// This one repeats `attempt` while it gives no reply, which says that the sandbox has come or gone.
Task<std::string> chase(std::function<Task<std::optional<std::string>>()> attempt);

}  // namespace cloche::core
