// Who holds how much of the node, and whether there is room for more: by the node's limits, and by
// the tenant's quotas across the cluster.
#pragma once

#include <map>

#include "cloche/api/service.h"
#include "core/cluster/cluster.h"
#include "core/tenants/host_memory.h"
#include "core/tenants/tenants.h"

namespace cloche::core {

api::Holdings& operator+=(api::Holdings& sum, const api::Holdings& more);

class Admission;

// A share of the node, which is counted for as long as this lives.
class Hold {
 public:
  // A snapshot that the cluster shares is held on each node, and so is left out of their reports.
  enum class Scope : std::uint8_t { kNode, kCluster };

  Hold() = default;
  Hold(Admission& admission, TenantName tenant, api::Holdings amount, Scope scope = Scope::kNode);
  Hold(Hold&& other) noexcept { *this = std::move(other); }
  Hold& operator=(Hold&& other) noexcept;
  ~Hold() { release(); }

  void release() noexcept;

 private:
  Admission* admission_ = nullptr;
  std::array<api::Holdings*, 2> sums_{};  // Those that it is part of.
  api::Holdings amount_;
};

class Admission {
 public:
  Admission(const Config& config, Tenants& tenants, Cluster& cluster, TaskGroup& tasks)
      : config_(&config), tenants_(&tenants), cluster_(&cluster), tasks_(&tasks) {}

  // Whether even a sandbox that did not ask for its memory_mb reserves it.
  [[nodiscard]] bool reserves_all_memory() const;

  // While it drains, the node has room only for what it has already.
  void set_draining(bool draining);
  [[nodiscard]] bool is_draining() const { return draining_; }

  // Throws kQuotaExceeded at once, and kNoCapacity if the node has no room by the deadline.
  Task<Hold> claim(TenantName tenant, api::Holdings more, Clock::time_point deadline = {});

  // Why the node has no room, if it has none.
  std::optional<Error> objection(const api::Holdings& more);

  // Waits until there may be room. Throws `refusal` at the deadline, or if the queue is full.
  // Tenants have even shares of that.
  Task<> queue(const TenantName& tenant, Clock::time_point deadline, Error refusal);

  // Across the cluster, as far as this node has heard.
  [[nodiscard]] api::Holdings total_of(const std::string& tenant) const;

  [[nodiscard]] std::int64_t max_memory_mb() const;

  // The parts of it that are known here.
  [[nodiscard]] api::NodeStatus status() const;

 private:
  friend class Hold;

  struct Account {
    api::Holdings here;
    api::Holdings shared;
    std::int64_t queued = 0;
  };

  [[nodiscard]] std::optional<Error> excess(const TenantName& tenant, const api::Holdings& more,
                                            bool is_held) const;
  [[nodiscard]] bool could_overshoot(const TenantName& tenant, const api::Holdings& more) const;
  Task<> require_quota(const TenantName& tenant, const api::Holdings& more);
  Task<> keep_looking();

  const Config* config_;
  Tenants* tenants_;
  Cluster* cluster_;
  TaskGroup* tasks_;
  HostMemory memory_;
  api::Holdings node_;
  std::map<std::string, Account> accounts_;  // The operator's is under "".
  bool draining_ = false;
  std::int64_t queued_ = 0;
  bool is_looking_ = false;
  Signal freed_;
};

}  // namespace cloche::core
