// Finds the node that has a sandbox, and takes a call there.
//
// A title in the ledger names that node. It is written a moment after the create, so without one,
// or without the ledger, all members are asked.
#pragma once

#include <unordered_map>

#include "core/cluster/cluster.h"
#include "core/sandboxes/lifecycle.h"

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
  struct Sighting {
    std::string node;
    Clock::time_point until;
  };

  Task<api::Title> locate(const api::Caller& caller, std::string id);
  Task<std::optional<std::string>> without_owner(api::Title title, const Errand& errand);

  Cluster* cluster_;
  Lifecycle* lifecycle_;
  Table* table_;
  std::unordered_map<std::string, Sighting> sightings_;
};

}  // namespace cloche::core
