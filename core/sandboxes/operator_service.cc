// The core's service/1, and its own part in a reload.

#include <algorithm>

#include "core/sandboxes/egress.h"
#include "core/sandboxes/front_door.h"

namespace cloche::core {
namespace {

// Each takes a snapshot, and sends it to the store.
constexpr std::int64_t kMovesAtOnce = 4;

}  // namespace

void SandboxService::serve_operator() {
  serve(api::service::kNodes, &SandboxService::nodes);
  serve(api::service::kTenants, &SandboxService::tenants);
  serve(api::service::kFollow, &SandboxService::follow);
  serve(api::service::kFlush, &SandboxService::flush);
  serve(api::service::kPools, &SandboxService::pools);
  offer(api::service::kDrain, &SandboxService::drain);
  offer(api::service::kUndrain, &SandboxService::undrain);
  offer(api::service::kSetPools, &SandboxService::set_pools);
  offer(api::service::kReload, &SandboxService::reload);
}

Change SandboxService::prepare_reload(const api::Setup& setup) {
  const auto config = decode<Config>(setup.config.text);
  const auto commit = [this, config, roster = read_roster(config, setup.config_dir)] {
    config_.limits = config.limits;
    tenants_.replace(roster);
    for (const auto& [row, entry] : table_.entries()) {
      if (entry->is_live() && entry->record.tenant) {
        tasks().spawn(update_egress(entry, tenants_));
      }
    }
  };
  return {.commit = commit, .needs_restart = config.defaults != config_.defaults};
}

// A private node serves its one user, who need not have the tenants' tokens.
Roster SandboxService::read_roster(const Config& config, const Path& config_dir) const {
  return persistence_ == Persistence::kDurable
             ? Roster::read(config.tenants, config_dir, tokens_.admin_digest())
             : Roster();
}

Task<api::Nodes> SandboxService::nodes(api::Caller caller) {
  require_admin(caller);
  const api::NodeStatus own = co_await report(kNothing);
  api::Nodes all{.node = own.name, .nodes = {own}};
  if (cluster_.is_joined()) {
    all.connected = cluster_.ledger().has_value();
  }
  for (const auto& [name, peer] : cluster_.peers()) {
    all.nodes.push_back(peer);
  }
  std::ranges::sort(all.nodes, {}, &api::NodeStatus::name);
  co_return all;
}

Task<api::Tenants> SandboxService::tenants(api::Caller caller) {
  require_owner(caller);
  api::Tenants all;
  for (const auto& [name, tenant] : tenants_.all()) {
    if (may_see(caller, name)) {
      all.tenants.push_back({.name = name,
                             .holdings = admission_.total_of(name),
                             .max_sandboxes = tenant.max_sandboxes,
                             .max_memory_mb = tenant.max_memory_mb,
                             .max_disk_mb = tenant.max_disk_mb,
                             .max_storage_mb = tenant.max_storage_mb,
                             .max_requests_per_second = tenant.max_requests_per_second});
    }
  }
  co_return all;
}

Task<> SandboxService::follow(api::Caller caller, Fds& fds) {
  const Fds sink = take_descriptors(fds, 1);
  require_owner(caller);
  co_await activity_.follow(caller, sink[0].get());
}

Task<> SandboxService::flush(api::Empty /*nothing*/) {
  activity_.flush();
  co_return;
}

Task<api::Drain> SandboxService::drain(const api::Caller& caller) {
  require_admin(caller);
  admission_.set_draining(true);
  co_await placement_.pause_pools(true);
  co_await cluster_.confer();

  api::Drain result;
  Turnstile moving(kMovesAtOnce);
  std::vector<Task<>> moves;
  for (const auto& [row, entry] : table_.entries()) {
    if (entry->is_live()) {
      moves.push_back(moving.run(move_or_explain(entry, result)));
    }
  }
  co_await all_of(std::move(moves));
  co_return result;
}

Task<> SandboxService::move_or_explain(EntryPtr entry, api::Drain& drain) {
  try {
    entry->require_usable();
    std::string node = co_await lifecycle_.move_away(entry);
    drain.moved[entry->record.id] = std::move(node);
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    if (entry->is_live()) {
      drain.remaining[entry->record.id] = error.what();
    }
  }
}

Task<api::Empty> SandboxService::undrain(const api::Caller& caller) {
  require_admin(caller);
  admission_.set_draining(false);
  co_await placement_.pause_pools(false);
  co_await cluster_.confer();
  co_return kNothing;
}

Task<api::PoolStatuses> SandboxService::pools(api::Caller caller) {
  require_admin(caller);
  api::PoolStatuses statuses;
  statuses.pools = co_await placement_.pool_statuses();
  co_return statuses;
}

Task<api::PoolStatuses> SandboxService::set_pools(const api::PoolsCall& request) {
  require_admin(request.caller);
  co_return co_await call(api::pool::kRetune, request.spec);
}

Task<api::Reloaded> SandboxService::reload(const api::Caller& caller) {
  require_admin(caller);
  co_return co_await call(api::node::kReload, kNothing);
}

}  // namespace cloche::core
