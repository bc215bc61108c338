#include "core/tenants/admission.h"

#include <algorithm>

#include "cloche/random.h"

namespace cloche::core {
namespace {

using api::Holdings;

// Nothing tells us when the host frees memory, or when another node has room.
constexpr auto kLookInterval = std::chrono::milliseconds(250);

// Left to the host, to the VMMs and to warm sandboxes.
constexpr std::int64_t kSpareShare = 10;

// Nodes that claim the last of a quota at once may all step back. Each then tries again.
constexpr int kTries = 4;
constexpr std::uint32_t kMaxBackoffMs = 40;

constexpr std::array kAmounts{&Holdings::sandboxes, &Holdings::running,       &Holdings::memory_mb,
                              &Holdings::disk_mb,   &Holdings::storage_bytes, &Holdings::requests};

struct Quota {
  std::optional<std::int64_t> TenantConfig::* most;
  std::int64_t Holdings::* amount;
  int shift;  // From the quota's unit to the amount's.
  const char* key;
  const char* remedy;

  // Nothing unless the tenant has this quota, and `more` draws on it.
  [[nodiscard]] std::optional<std::int64_t> limit(const TenantConfig* tenant,
                                                  const Holdings& more) const {
    const auto given = tenant == nullptr || more.*amount == 0 ? std::nullopt : tenant->*most;
    return given ? std::optional(*given << shift) : std::nullopt;
  }
};

constexpr auto kQuotas = std::to_array<Quota>({
    {&TenantConfig::max_sandboxes, &Holdings::sandboxes, 0, "max_sandboxes", "delete a sandbox"},
    {&TenantConfig::max_memory_mb, &Holdings::memory_mb, 0, "max_memory_mb",
     "ask for less memory_mb, or delete or hibernate a sandbox"},
    {&TenantConfig::max_disk_mb, &Holdings::disk_mb, 0, "max_disk_mb",
     "ask for less disk_mb, or delete a sandbox"},
    {&TenantConfig::max_storage_mb, &Holdings::storage_bytes, 20, "max_storage_mb",
     "delete a checkpoint, a template or a volume"},
});

Task<> refuse_at(Clock::time_point deadline, Error error) {
  co_await sleep_for(deadline - Clock::now());
  throw Error(std::move(error));
}

Task<> count_down(std::int64_t& all, std::int64_t& own) {
  --all;
  --own;
  co_return;
}

}  // namespace

Holdings& operator+=(Holdings& sum, const Holdings& more) {
  for (const auto amount : kAmounts) {
    sum.*amount += more.*amount;
  }
  return sum;
}

Hold::Hold(Admission& admission, TenantName tenant, Holdings amount, Scope scope)
    : admission_(&admission), amount_(amount) {
  Admission::Account& account = admission.accounts_[std::move(tenant).value_or("")];
  sums_ = {&account.here, &admission.node_};
  if (scope == Scope::kCluster) {
    sums_ = {&account.shared, nullptr};
  }
  for (Holdings* sum : sums_) {
    if (sum != nullptr) {
      *sum += amount;
    }
  }
}

Hold& Hold::operator=(Hold&& other) noexcept {
  release();
  admission_ = std::exchange(other.admission_, nullptr);
  sums_ = other.sums_;
  amount_ = other.amount_;
  return *this;
}

void Hold::release() noexcept {
  if (admission_ == nullptr) {
    return;
  }
  for (Holdings* sum : sums_) {
    for (const auto amount : kAmounts) {
      if (sum != nullptr) {
        sum->*amount -= amount_.*amount;
      }
    }
  }
  std::exchange(admission_, nullptr)->freed_.notify();
}

bool Admission::reserves_all_memory() const {
  return config_->limits.max_memory_mb || !tenants_->all().empty() || cluster_->is_joined();
}

void Admission::set_draining(bool draining) {
  draining_ = draining;
  freed_.notify();
}

Task<Hold> Admission::claim(TenantName tenant, Holdings more, Clock::time_point deadline) {
  for (int tries = 1;;) {
    co_await require_quota(tenant, more);
    if (const std::optional<Error> refusal = objection(more)) {
      co_await queue(tenant, more.memory_mb > max_memory_mb() ? Clock::time_point() : deadline,
                     *refusal);
      if (tenant && tenants_->find(tenant) == nullptr) {
        throw Error(Code::kUnauthenticated,
                    concat("this node has no tenant ", quote(*tenant), " now"));
      }
      continue;
    }

    Hold hold(*this, tenant, more);
    if (!could_overshoot(tenant, more)) {
      co_return hold;
    }

    // Of two nodes that each tell before they ask, at least one hears of the other.
    co_await cluster_->confer();
    const std::optional<Error> refusal = excess(tenant, more, true);
    if (!refusal) {
      co_return hold;
    }
    if (++tries > kTries) {
      throw Error(*refusal);
    }
    hold.release();
    co_await sleep_for(std::chrono::milliseconds(random_number() % kMaxBackoffMs));
  }
}

std::optional<Error> Admission::objection(const Holdings& more) {
  const auto full = [](const auto&... words) { return Error(Code::kNoCapacity, concat(words...)); };
  if (more.running == 0) {
    return std::nullopt;
  }
  if (draining_ && more.sandboxes > 0) {
    return full("the node is draining for maintenance, and takes no new sandbox");
  }
  if (node_.running + more.running > config_->limits.max_sandboxes) {
    return full("the node is at its limit of ", config_->limits.max_sandboxes,
                " sandboxes; delete or hibernate one, give a create wait_seconds, or raise "
                "limits.max_sandboxes");
  }
  if (more.memory_mb > 0 && more.memory_mb > max_memory_mb()) {
    return full("the node has no room for ", more.memory_mb, " MiB of memory, since its limit is ",
                max_memory_mb(), " in all; ask for less, or raise limits.max_memory_mb");
  }
  if (more.memory_mb > 0 && node_.memory_mb + more.memory_mb > max_memory_mb()) {
    return full("the node has no room for ", more.memory_mb, " MiB of memory, with ",
                node_.memory_mb, " of its ", max_memory_mb(), " reserved; ask for less, delete or ",
                "hibernate a sandbox, give a create wait_seconds, or raise limits.max_memory_mb");
  }
  if (more.memory_mb == 0 && memory_.available_mb() < memory_.total_mb() / kSpareShare) {
    return full("the host has only ", memory_.available_mb(), " MiB of memory free; delete or ",
                "hibernate a sandbox, or give a create wait_seconds");
  }
  return std::nullopt;
}

// All that wait are woken together and in order, so the oldest that fits goes first.
Task<> Admission::queue(const TenantName& tenant, Clock::time_point deadline, Error refusal) {
  if (Clock::now() >= deadline) {
    throw Error(std::move(refusal));
  }
  const std::int64_t most = config_->limits.max_queued;
  const std::int64_t sharers = std::max<std::int64_t>(tenant ? std::ssize(tenants_->all()) : 1, 1);
  std::int64_t& own = accounts_[tenant.value_or("")].queued;
  if (queued_ >= most || own * sharers >= most) {
    throw Error(Code::kNoCapacity,
                concat("the node is full, and so is ", queued_ >= most ? "" : "your share of ",
                       "its queue of ", most, " creates (limits.max_queued); try again"));
  }

  ++queued_;
  ++own;
  if (!std::exchange(is_looking_, true)) {
    tasks_->spawn(keep_looking());
  }
  co_await and_then(guarded(freed_.wait(), refuse_at(deadline, refusal)), count_down(queued_, own));
}

Holdings Admission::total_of(const std::string& tenant) const {
  Holdings total{.requests = tenants_->requests_of(tenant)};
  if (const auto account = accounts_.find(tenant); account != accounts_.end()) {
    total += account->second.here;
    total += account->second.shared;
  }
  for (const auto& [name, peer] : cluster_->peers()) {
    if (const auto there = peer.tenants.find(tenant); there != peer.tenants.end()) {
      total += there->second;
    }
  }
  return total;
}

api::NodeStatus Admission::status() const {
  api::NodeStatus status{.draining = draining_,
                         .holdings = node_,
                         .max_sandboxes = config_->limits.max_sandboxes,
                         .max_memory_mb = max_memory_mb(),
                         .queued = queued_};
  for (const auto& [name, tenant] : tenants_->all()) {
    Holdings here{.requests = tenants_->requests_of(name)};
    if (const auto account = accounts_.find(name); account != accounts_.end()) {
      here += account->second.here;
    }
    if (here != Holdings()) {
      status.tenants[name] = here;
    }
  }
  return status;
}

std::int64_t Admission::max_memory_mb() const {
  return config_->limits.max_memory_mb.value_or(memory_.total_mb() -
                                                (memory_.total_mb() / kSpareShare));
}

std::optional<Error> Admission::excess(const TenantName& tenant, const Holdings& more,
                                       bool is_held) const {
  const TenantConfig* config = tenants_->find(tenant);
  for (const Quota& quota : kQuotas) {
    const std::optional<std::int64_t> limit = quota.limit(config, more);
    if (!limit) {
      continue;
    }
    const std::int64_t asked = more.*quota.amount;
    const std::int64_t used = total_of(config->name).*quota.amount - (is_held ? asked : 0);
    if (used + asked > *limit) {
      return Error(Code::kQuotaExceeded,
                   concat("this would take the tenant ", quote(config->name), " over its ",
                          quota.key, " of ", *limit >> quota.shift, ", of which it uses ",
                          used >> quota.shift, "; ", quota.remedy));
    }
  }
  return std::nullopt;
}

// Whether this node has more than its even share of a quota, or little of one is left.
bool Admission::could_overshoot(const TenantName& tenant, const Holdings& more) const {
  const TenantConfig* config = tenants_->find(tenant);
  const std::int64_t others = std::ssize(cluster_->peers());
  return others > 0 && std::ranges::any_of(kQuotas, [&](const Quota& quota) {
           const std::optional<std::int64_t> limit = quota.limit(config, more);
           return limit &&
                  (accounts_.at(config->name).here.*quota.amount > *limit / (others + 1) ||
                   total_of(config->name).*quota.amount + (others * more.*quota.amount) > *limit);
         });
}

// What another node has freed a moment ago is not in its report yet.
Task<> Admission::require_quota(const TenantName& tenant, const Holdings& more) {
  if (excess(tenant, more, false)) {
    co_await cluster_->confer();
    if (const std::optional<Error> refusal = excess(tenant, more, false)) {
      throw Error(*refusal);
    }
  }
}

Task<> Admission::keep_looking() {
  while (queued_ > 0) {
    co_await sleep_for(kLookInterval);
    freed_.notify();
  }
  is_looking_ = false;
}

}  // namespace cloche::core
