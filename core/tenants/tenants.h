// The teams that share a node: their tokens, their quotas, and the rate of their requests.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cloche/files.h"
#include "cloche/wait.h"
#include "core/config.schema.h"

namespace cloche::core {

// Nothing for the operator.
using TenantName = std::optional<std::string>;

// The key of a tenant's template or volume is TENANT/NAME, and that of the operator's is its name.
// So the admin, whose names are keys, can reach them all.
std::string key_for(const TenantName& tenant, const std::string& name);
TenantName tenant_in(const std::string& key);
std::string name_in(const std::string& key);

// A config's tenants, checked.
struct Roster {
  // Reads the tokens, and keeps only their digests. Throws kInvalidArgument.
  static Roster read(const std::vector<TenantConfig>& tenants, const Path& config_dir,
                     const std::string& admin_digest);

  std::map<std::string, TenantConfig> tenants;
  std::map<std::string, std::string> names_by_digest;
};

class Tenants {
 public:
  void replace(Roster roster) { roster_ = std::move(roster); }

  [[nodiscard]] const std::map<std::string, TenantConfig>& all() const { return roster_.tenants; }

  // Null for the operator, and for one that has left the config. Valid until the next wait.
  [[nodiscard]] const TenantConfig* find(const TenantName& name) const;

  // The time that it takes does not depend on which token matches, or how nearly.
  [[nodiscard]] std::optional<api::Caller> owner_of(std::string_view token) const;

  // Throws kUnauthenticated if a reload has withdrawn the token that the caller came with.
  void require_current(const api::Caller& caller) const;

  // Nothing if there is none. One that has left the config reaches nothing.
  [[nodiscard]] std::optional<api::Egress> ceiling_of(const TenantName& name) const;

  // Counts a request. Throws kQuotaExceeded, or kUnauthenticated for one that has left the config.
  void charge(const TenantName& name, Clock::time_point now = Clock::now());

  // Counts those that other nodes have admitted, which can leave the tenant in debt.
  void charge_elsewhere(const std::string& name, std::int64_t requests,
                        Clock::time_point now = Clock::now());

  [[nodiscard]] std::int64_t requests_of(const std::string& name) const;

 private:
  // It holds a second's worth of requests, and at least one.
  struct Bucket {
    double spent = 0;
    Clock::time_point filled;
    std::int64_t admitted = 0;
  };

  Bucket& refilled(const TenantConfig& tenant, Clock::time_point now);

  Roster roster_;
  std::map<std::string, Bucket> buckets_;
};

}  // namespace cloche::core
