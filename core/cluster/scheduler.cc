#include "core/cluster/scheduler.h"

#include <algorithm>

namespace cloche::core {
namespace {

constexpr std::size_t kMaxPeersTried = 4;

bool has_warm(const std::vector<api::PoolStatus>& pools, const api::Shape& shape,
              std::int64_t taken) {
  return std::ranges::any_of(pools, [&](const api::PoolStatus& pool) {
    return pool.warm > taken && is_pool_for(pool, shape);
  });
}

// Whether the fault may be that node's alone.
bool is_worth_another(Code code) {
  return code == Code::kNoCapacity || code == Code::kUnsupported || code == Code::kImageUnavailable;
}

std::string key_of(const api::CreateCall& request) {
  return scoped_key(request.caller.tenant, request.idempotency_key.value_or(""));
}

}  // namespace

std::vector<std::string> peers_for(const Cluster& cluster, const api::Shape& shape) {
  using Merit = std::tuple<bool, bool, std::int64_t>;
  std::vector<std::pair<Merit, std::string>> fit;
  for (const auto& [name, peer] : cluster.peers()) {
    const api::Holdings more = cluster.expected_on(name);
    const std::int64_t free_mb = peer.max_memory_mb - peer.holdings.memory_mb - more.memory_mb;
    if (!peer.draining && !cluster.is_suspect(name) && free_mb >= shape.memory_mb &&
        peer.holdings.running + more.running < peer.max_sandboxes &&
        (shape.backend == "auto" || std::ranges::count(peer.backends, shape.backend) > 0)) {
      const bool has_template = std::ranges::count(peer.templates, shape.template_name) > 0;
      fit.emplace_back(Merit(has_warm(peer.pools, shape, more.running), has_template, free_mb),
                       name);
    }
  }

  std::ranges::sort(fit, std::greater());
  std::vector<std::string> names;
  for (auto& [merit, name] : std::span(fit).first(std::min(fit.size(), kMaxPeersTried))) {
    names.push_back(std::move(name));
  }
  return names;
}

Task<api::Sandbox> Scheduler::create(api::CreateCall request) {
  if (!request.spec.volumes.empty()) {
    if (const std::optional<std::string> node = co_await node_of_volume(request)) {
      co_return co_await create_on(*node, request);
    }
    Plan plan = co_await local_.plan(request);
    co_return co_await local_.create(request, std::move(plan));
  }

  // The waiting is done here, so that it ends when any node has room.
  const Clock::time_point deadline =
      Clock::now() + seconds(std::exchange(request.spec.wait_seconds, std::nullopt).value_or(0));
  while (true) {
    std::optional<Error> refusal;
    try {
      co_return co_await try_each(request);
    } catch (const Error& error) {
      if (error.code() != Code::kNoCapacity) {
        throw;
      }
      refusal = error;
    }
    const auto could_hold = [&request](const auto& peer) {
      return peer.second.max_memory_mb >= request.spec.memory_mb;
    };
    if (admission_->max_memory_mb() < request.spec.memory_mb &&
        std::ranges::none_of(cluster_->peers(), could_hold)) {
      throw Error(refusal.value());
    }
    co_await admission_->queue(request.caller.tenant, deadline, refusal.value());
  }
}

Task<api::Sandbox> Scheduler::try_each(const api::CreateCall& request) {
  std::optional<Error> refusal;
  const auto note_refusal = [&refusal](const Error& error) {
    if (!is_worth_another(error.code())) {
      throw;
    }
    if (!refusal || error.code() == Code::kNoCapacity) {
      refusal = error;
    }
  };

  std::optional<Plan> plan;
  try {
    plan = co_await local_.plan(request);
  } catch (const Error& error) {
    note_refusal(error);
  }

  const std::int64_t memory_mb = plan ? plan->choice.shape.memory_mb : 0;
  const std::vector<std::string> nodes = co_await rank(request, plan ? &*plan : nullptr);
  for (const std::string& node : nodes) {
    try {
      remember(request, node);
      if (node == cluster_->name()) {
        co_return co_await local_.create(request, std::move(plan).value());
      }
      cluster_->expect_sandbox(node, memory_mb);
      co_return co_await create_on(node, request);
    } catch (const Error& error) {
      note_refusal(error);
    }
  }
  throw Error(refusal.value());
}

// Without a plan, this node cannot make it, and is left out.
Task<std::vector<std::string>> Scheduler::rank(const api::CreateCall& request, const Plan* plan) {
  const std::string self = cluster_->name().value();
  const api::Shape vague{.backend = request.spec.backend.value_or("auto")};
  const api::Shape& shape = plan == nullptr ? vague : plan->choice.shape;
  std::vector<std::string> nodes = peers_for(*cluster_, shape);

  if (plan != nullptr) {
    auto cold = std::ranges::find_if(nodes,
                                     [&](const std::string& node) {
                                       return !has_warm(cluster_->peers().at(node).pools, shape,
                                                        cluster_->expected_on(node).running);
                                     }) -
                nodes.begin();
    if (cold > 0) {
      const std::vector<api::PoolStatus> pools = co_await placement_->pool_statuses();
      cold = has_warm(pools, shape, 0) ? 0 : cold;
    }
    nodes.insert(nodes.begin() + cold, self);
  }

  if (const std::string* earlier = nodes_by_key_.find(key_of(request));
      earlier != nullptr && (*earlier != self || plan != nullptr)) {
    std::erase(nodes, *earlier);
    nodes.insert(nodes.begin(), *earlier);
  }
  co_return nodes;
}

// If a node has made one that nobody hears of, that one expires.
Task<api::Sandbox> Scheduler::create_on(std::string node, const api::CreateCall& request) {
  api::Relay relay = co_await cluster_->forward(node, Errand(api::sandboxes::kCreate, request));
  if (!relay.reply) {
    relay.sent = false;
    throw silence_of(node, relay);
  }
  co_return decode<api::Sandbox>(*relay.reply);
}

// Nothing if it is here, or nowhere.
Task<std::optional<std::string>> Scheduler::node_of_volume(const api::CreateCall& request) {
  const api::NamedCall first{.caller = request.caller, .name = request.spec.volumes.at(0).name};
  const api::Volume volume = co_await call(api::volumes::kGet, first);
  co_return volume.node == cluster_->name() ? std::nullopt : volume.node;
}

void Scheduler::remember(const api::CreateCall& request, const std::string& node) {
  if (request.idempotency_key) {
    nodes_by_key_.put(key_of(request), node);
  }
}

}  // namespace cloche::core
