// Chooses the node for a create. This one comes first if it has a warm sandbox, and then nothing
// else is asked. Next come those that have one, this one again, and those with the most room.
#pragma once

#include <functional>

#include "core/sandboxes/lifecycle.h"
#include "libs/base/recent.h"

namespace cloche::core {

class Scheduler {
 public:
  // What this node does itself.
  struct Local {
    std::function<Task<Plan>(const api::CreateCall&)> plan;
    std::function<Task<api::Sandbox>(const api::CreateCall&, Plan)> create;
  };

  Scheduler(const Lifecycle::Parts& parts, Local local)
      : cluster_(&parts.cluster),
        admission_(&parts.admission),
        placement_(&parts.placement),
        local_(std::move(local)) {}

  Task<api::Sandbox> create(api::CreateCall request);

 private:
  static constexpr std::size_t kMaxKeys = 100'000;

  Task<api::Sandbox> try_each(const api::CreateCall& request);
  Task<std::vector<std::string>> rank(const api::CreateCall& request, const Plan* plan);
  Task<api::Sandbox> create_on(std::string node, const api::CreateCall& request);
  Task<std::optional<std::string>> node_of_volume(const api::CreateCall& request);
  void remember(const api::CreateCall& request, const std::string& node);

  Cluster* cluster_;
  Admission* admission_;
  Placement* placement_;
  Local local_;

  // Where creates with an idempotency key have gone, so that a retry goes there too.
  Recent<std::string, std::string> nodes_by_key_{kMaxKeys};
};

// Those that could run such a sandbox now, the likeliest first.
std::vector<std::string> peers_for(const Cluster& cluster, const api::Shape& shape);

}  // namespace cloche::core
