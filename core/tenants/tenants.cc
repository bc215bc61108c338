#include "core/tenants/tenants.h"

#include <algorithm>

#include "cloche/error.h"
#include "libs/crypto/crypto.h"

namespace cloche::core {
namespace {

// Nodes that were cut off from each other report a long time's requests at once.
constexpr double kMaxDebtSeconds = 10;

double burst_of(double rate) {
  return std::max(rate, 1.0);
}

}  // namespace

std::string key_for(const TenantName& tenant, const std::string& name) {
  return tenant ? concat(*tenant, "/", name) : name;
}

TenantName tenant_in(const std::string& key) {
  const std::size_t slash = key.find('/');
  return slash == std::string::npos ? std::nullopt : TenantName(key.substr(0, slash));
}

std::string name_in(const std::string& key) {
  return key.substr(key.find('/') + 1);
}

const TenantConfig* Tenants::find(const TenantName& name) const {
  const auto found = name ? all().find(*name) : all().end();
  return found == all().end() ? nullptr : &found->second;
}

std::optional<api::Caller> Tenants::owner_of(std::string_view token) const {
  if (roster_.names_by_digest.empty()) {
    return std::nullopt;
  }

  const std::string digest = sha256(token);
  const std::string* owner = nullptr;
  for (const auto& [known, name] : roster_.names_by_digest) {
    owner = secrets_equal(known, digest) ? &name : owner;
  }
  if (owner == nullptr) {
    return std::nullopt;
  }
  return api::Caller{.tenant = *owner, .credential = digest};
}

void Tenants::require_current(const api::Caller& caller) const {
  const auto known = roster_.names_by_digest.find(caller.credential.value_or(""));
  if (caller.credential &&
      (known == roster_.names_by_digest.end() || known->second != caller.tenant)) {
    throw Error(Code::kUnauthenticated, "the token has been withdrawn");
  }
}

std::optional<api::Egress> Tenants::ceiling_of(const TenantName& name) const {
  if (const TenantConfig* tenant = find(name)) {
    return tenant->egress_ceiling;
  }
  return name ? std::optional(api::Egress()) : std::nullopt;
}

void Tenants::charge(const TenantName& name, Clock::time_point now) {
  if (!name) {
    return;
  }
  const TenantConfig* tenant = find(name);
  if (tenant == nullptr) {
    throw Error(Code::kUnauthenticated, concat("this node has no tenant ", quote(*name), " now"));
  }

  Bucket& bucket = refilled(*tenant, now);
  if (const auto rate = tenant->max_requests_per_second) {
    if (bucket.spent + 1 > burst_of(*rate)) {
      throw Error(Code::kQuotaExceeded,
                  concat("the tenant ", quote(*name), " is over its quota of ", encode(*rate),
                         " requests a second (max_requests_per_second); slow down"));
    }
    ++bucket.spent;
  }
  ++bucket.admitted;
}

void Tenants::charge_elsewhere(const std::string& name, std::int64_t requests,
                               Clock::time_point now) {
  const TenantConfig* tenant = find(name);
  if (const auto rate = tenant == nullptr ? std::nullopt : tenant->max_requests_per_second) {
    Bucket& bucket = refilled(*tenant, now);
    bucket.spent = std::min(bucket.spent + static_cast<double>(requests),
                            burst_of(*rate) + (kMaxDebtSeconds * *rate));
  }
}

std::int64_t Tenants::requests_of(const std::string& name) const {
  const auto found = buckets_.find(name);
  return found == buckets_.end() ? 0 : found->second.admitted;
}

Tenants::Bucket& Tenants::refilled(const TenantConfig& tenant, Clock::time_point now) {
  Bucket& bucket = buckets_[tenant.name];
  const std::chrono::duration<double> passed = now - std::exchange(bucket.filled, now);
  bucket.spent =
      std::max(0.0, bucket.spent - (passed.count() * tenant.max_requests_per_second.value_or(0)));
  return bucket;
}

}  // namespace cloche::core
