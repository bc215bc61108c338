// Changing the settings of a node that runs. First every instance checks its own, and each new one
// starts under a name that nobody calls. Only then does anything change.

#include <algorithm>

#include "cloche/api/egress_policy.h"
#include "cloche/api/secrets.h"
#include "core/loader/instances.h"

namespace cloche::core {
namespace {

using api::PluginState;

constexpr const char* kStandby = "~new";
constexpr const char* kRetired = "~old";

bool is_replaceable(const Candidate& candidate) {
  const std::vector<std::string>& provides = candidate.status.provides;
  return !provides.empty() && std::ranges::all_of(provides, [](const std::string& interface) {
    return interface == api::egress_policy::kInterface || interface == api::secrets::kInterface;
  });
}

bool is_wanted(const Candidate& candidate) {
  return candidate.plugin != nullptr && candidate.status.state == PluginState::kRunning;
}

bool is_same(const Candidate& one, const Candidate& other) {
  return is_wanted(one) == is_wanted(other) &&
         (!is_wanted(one) || (one.plugin == other.plugin && one.settings == other.settings));
}

// Nothing if the instance takes no new settings.
Task<std::optional<api::Preparation>> prepare(api::Setup setup) {
  try {
    co_return co_await call(setup.instance, api::plugin::kPrepare, setup);
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) {
      throw;
    }
  }
  co_return std::nullopt;
}

}  // namespace

struct Instances::Reload {
  RawJson core_settings;
  std::vector<Candidate> candidates;
  std::vector<std::string> prepared;
  std::vector<Candidate> replaced;  // Those that come, go or start anew.
  std::vector<Route> standing_by;
  std::vector<std::string> needs_restart;
};

Task<std::vector<std::string>> Instances::reload(RawJson core_settings,
                                                 std::vector<Candidate> candidates) {
  for (const auto& [name, old] : configured_) {
    const auto has_name = [&old = old](const Candidate& one) {
      return one.status.name == old.status.name;
    };
    if (std::ranges::none_of(candidates, has_name)) {
      candidates.push_back({.status = old.status});
      candidates.back().reject(PluginState::kSkipped, "it has left the config");
    }
  }

  Reload reload{.core_settings = std::move(core_settings), .candidates = std::move(candidates)};
  co_await or_undo(prepare_all(reload), abandon(reload));
  co_await shielded(commit(reload));
  co_return reload.needs_restart;
}

Task<> Instances::prepare_all(Reload& reload) {
  for (const Route& route : running_) {
    if (!route.name.starts_with(kBuiltInPrefix)) {
      continue;
    }
    if (const auto ready = co_await prepare(setup_for(route.name, reload.core_settings))) {
      reload.prepared.push_back(route.name);
      if (ready->needs_restart) {
        reload.needs_restart.emplace_back("defaults");
      }
    }
  }

  for (const Candidate& candidate : reload.candidates) {
    try {
      co_await prepare_plugin(reload, candidate);
    } catch (const Error& error) {
      throw Error(error.code() == Code::kCancelled ? error.code() : Code::kInvalidArgument,
                  concat("plugin ", quote(candidate.status.name), ": ", error.what()));
    }
  }
}

Task<> Instances::prepare_plugin(Reload& reload, const Candidate& candidate) {
  const std::string& name = candidate.status.name;
  if (candidate.status.state == PluginState::kFailed) {
    throw Error(Code::kInvalidArgument, candidate.status.reason);
  }

  const Candidate old = configured_.contains(name) ? configured_.at(name) : Candidate();
  std::optional<api::Preparation> ready;
  if (is_wanted(candidate) && candidate.plugin == old.plugin &&
      std::ranges::count(running_, name, &Route::name) > 0) {
    ready = co_await prepare(setup_for(name, candidate.settings));
  }
  if (ready) {
    reload.prepared.push_back(name);
  }
  if (ready ? !ready->needs_restart : is_same(old, candidate)) {
    co_return;
  }
  if (ready || (is_wanted(old) && !is_replaceable(old)) ||
      (is_wanted(candidate) && !is_replaceable(candidate))) {
    reload.needs_restart.push_back("plugins." + name);
    co_return;
  }

  if (is_wanted(candidate)) {
    const Route route{.name = name + kStandby,
                      .plugin = candidate.plugin,
                      .instance = candidate.plugin->create(&host())};
    co_await start_instance(route, setup_for(name, candidate.settings));
    reload.standing_by.push_back(route);
  }
  reload.replaced.push_back(candidate);
}

Task<> Instances::abandon(Reload& reload) {
  for (const Route& route : reload.standing_by) {
    co_await quietly(stop_instance(route));
  }
}

Task<> Instances::commit(Reload& reload) {
  std::vector<Route> retired;
  for (const Candidate& candidate : reload.replaced) {
    const std::string& name = candidate.status.name;
    if (const auto old = std::ranges::find(running_, name, &Route::name); old != running_.end()) {
      router_->rename(name, name + kRetired, {});
      retired.push_back(
          {.name = name + kRetired, .plugin = old->plugin, .instance = old->instance});
      running_.erase(old);
    }
    if (const auto fresh = std::ranges::find(reload.standing_by, name + kStandby, &Route::name);
        fresh != reload.standing_by.end()) {
      router_->rename(fresh->name, name, candidate.status.provides);
      running_.push_back({name, candidate.status.provides, fresh->plugin, fresh->instance});
    }

    const auto is_it = [&name](const api::PluginStatus& one) { return one.name == name; };
    std::erase_if(fallen_, is_it);
    std::erase_if(statuses_, is_it);
    statuses_.push_back(candidate.status);
    configured_[name] = candidate;
  }

  for (const std::string& name : reload.prepared) {
    co_await quietly(discard(call(name, api::plugin::kCommit, kNothing)));
  }
  for (const Candidate& candidate : reload.replaced) {
    co_await quietly(discard(call(candidate.status.name, api::plugin::kReady, kNothing)));
  }
  for (const Route& route : retired) {
    co_await quietly(stop_instance(route));
  }
}

}  // namespace cloche::core
