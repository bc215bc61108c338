#include "core/sandboxes/placement.h"

#include <algorithm>

#include "cloche/concurrency.h"
#include "cloche/host.h"

namespace cloche::core {
namespace {

constexpr std::string_view kAuto = "auto";

// Describing a backend may mean a download or a boot, and `auto` asks all of them for each create.
constexpr auto kFailureLife = std::chrono::minutes(1);

void require_enforceable(const api::SandboxSpec& spec, const api::BackendInfo& backend) {
  for (const std::string& limit : backend.unenforced) {
    if ((limit == "cpus" && spec.cpus) || (limit == "memory_mb" && spec.memory_mb) ||
        (limit == "disk_mb" && spec.disk_mb)) {
      throw Error(Code::kUnsupported,
                  concat("the ", backend.name, " backend cannot enforce ", quote(limit),
                         " on this host; leave it out, or see `cloche doctor` for the fix"));
    }
  }
}

}  // namespace

Task<Choice> Placement::choose(const api::SandboxSpec& spec) {
  co_await look_around();

  // The operator's floor holds whatever the caller asks for.
  const api::Isolation at_least =
      std::max(spec.min_isolation, defaults_.min_isolation).value_or(api::Isolation::kNamespace);
  const std::string name = spec.backend.value_or(defaults_.backend);
  Task<api::BackendInfo> search = name == kAuto || name == pool_ ? best(at_least) : named(name);
  api::BackendInfo backend = co_await search;

  if (backend.isolation < at_least) {
    throw Error(
        Code::kUnsupported,
        concat("min_isolation is ", name_of(at_least), ", but on this host the ", backend.name,
               " backend gives only ", name_of(backend.isolation), "; see `cloche doctor`"));
  }
  require_enforceable(spec, backend);

  api::Shape shape{
      .backend = backend.name,
      .image = spec.image.value_or(defaults_.image),
      .cpus = spec.cpus.value_or(defaults_.cpus),
      .memory_mb = spec.memory_mb.value_or(defaults_.memory_mb),
      .disk_mb = spec.disk_mb.value_or(defaults_.disk_mb),
  };
  co_return Choice{.shape = std::move(shape), .backend = std::move(backend)};
}

Task<std::optional<api::Machine>> Placement::claim(const api::Shape& shape) {
  if (!pool_) {
    co_return std::nullopt;
  }
  api::Claim claim = co_await call(*pool_, api::pool::kClaim, shape);
  co_return std::move(claim.machine);
}

Task<api::Machine> Placement::create(api::MachineOrder order) {
  return call(pool_.value_or(order.shape.backend), api::backend::kCreate, order);
}

api::Shape Placement::usual_shape(std::string backend) const {
  return {.backend = std::move(backend),
          .image = defaults_.image,
          .cpus = defaults_.cpus,
          .memory_mb = defaults_.memory_mb,
          .disk_mb = defaults_.disk_mb};
}

Task<> Placement::announce_template(std::string name) {
  if (pool_) {
    const api::TemplateChange change{.name = std::move(name)};
    co_await quietly(discard(call(*pool_, api::pool::kRefresh, change)));
  }
}

Task<> Placement::pause_pools(bool paused) {
  if (pool_) {
    const api::PoolPause pause{.paused = paused};
    co_await quietly(discard(call(*pool_, api::pool::kPause, pause)));
  }
}

Task<std::vector<std::string>> Placement::backends() {
  co_await look_around();
  co_return backends_;
}

Task<api::BackendInfo> Placement::describe(std::string backend) {
  if (const auto known = described_.find(backend); known != described_.end()) {
    co_return known->second;
  }
  if (const auto failed = failures_.find(backend);
      failed != failures_.end() && Clock::now() < failed->second.retry_at) {
    throw Error(failed->second.error);
  }

  try {
    api::BackendInfo info = co_await call(backend, api::backend::kDescribe, kNothing);
    info.name = backend;
    co_return described_[backend] = std::move(info);
  } catch (const Error& error) {
    if (error.code() != Code::kCancelled) {
      log(CLOCHE_LOG_WARNING, "the ", backend, " backend cannot be used: ", error.what());
      failures_.insert_or_assign(backend,
                                 Failure{.error = error, .retry_at = Clock::now() + kFailureLife});
    }
    throw;
  }
}

Task<std::vector<api::PoolStatus>> Placement::pool_statuses() {
  api::PoolStatuses statuses;
  if (pool_) {
    statuses = co_await call(*pool_, api::pool::kStatus, kNothing);
  }
  co_return std::move(statuses.pools);
}

Task<api::BackendInfo> Placement::named(std::string name) {
  if (std::ranges::find(backends_, name) != backends_.end()) {
    co_return co_await describe(name);
  }

  const api::NodeInfo node = co_await call(api::node::kInfo, kNothing);
  for (const api::PluginStatus& plugin : node.plugins) {
    if (plugin.name == name && plugin.state != api::PluginState::kRunning) {
      throw Error(Code::kUnsupported,
                  concat("the ", name, " backend is not running: ", plugin.reason));
    }
  }

  std::vector<std::string> known = backends_;
  known.emplace_back(kAuto);
  throw Error(Code::kUnsupported,
              concat("this node has no backend ", quote(name), "; ", suggest(name, known)));
}

// The most preferred that is isolated enough, or else the most isolated, for the error to name.
Task<api::BackendInfo> Placement::best(api::Isolation at_least) {
  const auto rank = [at_least](const api::BackendInfo& info) {
    return std::pair(std::min(info.isolation, at_least), info.preference);
  };

  std::optional<api::BackendInfo> best;
  std::string trouble;
  for (const std::string& name : backends_) {
    try {
      api::BackendInfo info = co_await describe(name);
      if (!best || rank(info) > rank(*best)) {
        best = std::move(info);
      }
    } catch (const Error& error) {
      if (error.code() == Code::kCancelled) {
        throw;
      }
      trouble += concat(" (", name, ": ", error.what(), ")");
    }
  }

  if (!best) {
    throw Error(Code::kUnsupported,
                concat("no backend works on this host", trouble, "; see `cloche doctor`"));
  }
  co_return std::move(*best);
}

// Plugins start after the core does, so this waits for the first use.
Task<> Placement::look_around() {
  if (!backends_.empty()) {
    co_return;
  }

  const std::vector<std::string> pools = co_await providers_of(api::pool::kInterface);
  backends_ = co_await providers_of(api::backend::kInterface);
  for (const std::string& pool : pools) {
    std::erase(backends_, pool);
    pool_ = pool;
  }
}

Task<> destroy(api::Machine machine) {
  try {
    co_await shielded(call_about(machine, api::backend::kDestroy));
  } catch (const Error& error) {
    log(CLOCHE_LOG_ERROR, "cannot destroy sandbox ", machine.id, ": ", error.what());
  }
}

}  // namespace cloche::core
