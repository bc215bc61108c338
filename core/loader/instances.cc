#include "core/loader/instances.h"

#include <algorithm>

namespace cloche::core {
namespace {

using api::PluginState;

constexpr cloche_plugin kBuiltIn{.call = PluginInstance::call,
                                 .cancel = PluginInstance::cancel,
                                 .destroy = PluginInstance::destroy};

// A plugin need not know "ready" or "stop".
Task<> call_optional(std::string name, Method<api::Empty, api::Empty> method) {
  try {
    co_await call(name, method, kNothing);
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) {
      throw Error(error.code(), concat("plugin ", quote(name), ": ", error.what()));
    }
  }
}

}  // namespace

Task<> Instances::start_built_in(std::vector<std::string> interfaces,
                                 std::unique_ptr<Plugin> plugin) {
  auto instance =
      std::make_unique<PluginInstance>([&plugin](const api::Setup&) { return std::move(plugin); });
  const Route route{.name = kBuiltInPrefix + interfaces.at(0),
                    .provides = interfaces,
                    .plugin = &kBuiltIn,
                    .instance = instance.release()};
  const RawJson no_settings;
  co_await start_instance(route, setup_for(route.name, no_settings));
  running_.push_back(route);
}

Task<> Instances::start(std::vector<Candidate> candidates) {
  // A plugin that is starting may ask which others there are.
  statuses_.clear();
  std::ranges::transform(candidates, std::back_inserter(statuses_), &Candidate::status);

  for (auto status = statuses_.begin(); Candidate & candidate : candidates) {
    configured_[candidate.status.name] = candidate;
    if (candidate.status.state == PluginState::kRunning) {
      co_await start_candidate(candidate);
      if (candidate.status.state != PluginState::kRunning) {
        fallen_.push_back(candidate.status);
      }
    }
    if (candidate.status.state == PluginState::kSkipped) {
      log(CLOCHE_LOG_INFO, "skipped plugin ", quote(candidate.status.name), ": ",
          candidate.status.reason);
    }
    *status++ = candidate.status;
  }
}

Task<> Instances::start_candidate(Candidate& candidate) {
  for (const std::string& need : candidate.needs) {
    if (router_->providers(need).empty()) {
      candidate.reject(candidate.demanded ? PluginState::kFailed : PluginState::kSkipped,
                       concat("it requires ", need, ", which no running plugin provides"));
      co_return;
    }
  }

  const Route route{.name = candidate.status.name,
                    .provides = candidate.status.provides,
                    .plugin = candidate.plugin,
                    .instance = candidate.plugin->create(&host())};
  try {
    co_await start_instance(route, setup_for(route.name, candidate.settings));
    running_.push_back(route);
  } catch (const Error& error) {
    if (error.code() == Code::kUnsupported) {
      candidate.reject(PluginState::kSkipped, error.what());
    } else {
      candidate.reject(PluginState::kFailed, concat("its start failed: ", error.what()));
    }
  }
}

Task<> Instances::start_instance(Route route, api::Setup setup) {
  if (route.instance == nullptr) {
    throw Error(Code::kInternal, "`create` returned NULL");
  }

  router_->add(route);
  co_await or_undo(call(route.name, api::plugin::kStart, setup), release(route));
}

api::Setup Instances::setup_for(const std::string& name, RawJson settings) const {
  return {.instance = name,
          .config = std::move(settings),
          .config_dir = folders_.config,
          .data_dir = folders_.data / "plugins" / name,
          .cache_dir = folders_.cache,
          .support_dir = folders_.support,
          .private_node = folders_.is_private};
}

Task<> Instances::release(Route route) {
  co_await yield();  // The instance is still inside the function that gave its last answer.
  router_->remove(route.name);
  route.plugin->destroy(route.instance);
}

std::vector<std::string> Instances::missing(const std::string& interface) const {
  std::vector<std::string> names;
  for (const api::PluginStatus& status : fallen_) {
    if (std::ranges::count(status.provides, interface) > 0) {
      names.push_back(status.name);
    }
  }
  return names;
}

void Instances::require_no_failure() const {
  std::vector<std::string> failures;
  for (const api::PluginStatus& status : statuses_) {
    if (status.state == PluginState::kFailed) {
      failures.push_back(concat("plugin ", quote(status.name), ": ", status.reason));
    }
  }
  if (!failures.empty()) {
    throw Error(Code::kInvalidArgument, join(failures, "\n"));
  }
}

Task<> Instances::announce_ready() {
  for (const Route& route : running_) {
    co_await call_optional(route.name, api::plugin::kReady);
  }
}

Task<> Instances::stop_instance(Route route) {
  return and_then(call_optional(route.name, api::plugin::kStop), release(route));
}

Task<std::vector<std::string>> Instances::stop() {
  std::vector<std::string> failures;
  while (!running_.empty()) {
    const Route route = running_.back();
    running_.pop_back();
    try {
      co_await stop_instance(route);
    } catch (const Error& error) {
      log(CLOCHE_LOG_ERROR, failures.emplace_back(error.what()));
    }
  }
  co_return failures;
}

}  // namespace cloche::core
