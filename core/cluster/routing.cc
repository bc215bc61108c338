#include "core/cluster/routing.h"

#include "core/sandboxes/tokens.h"
#include "core/sandboxes/validation.h"

namespace cloche::core {
namespace {

// A node that has given a sandbox away passes calls on, so a stale sighting costs only a hop.
constexpr auto kSightingLife = std::chrono::seconds(10);
constexpr std::int64_t kMaxHops = 4;
constexpr int kMaxMovesPerCall = 4;

bool is_removal(const Errand& errand) {
  constexpr auto kRemove = api::sandboxes::kRemove;
  return std::string_view(errand.interface) == kRemove.interface &&
         std::string_view(errand.method) == kRemove.name;
}

}  // namespace

Task<std::optional<std::string>> Routing::to_owner(api::Caller caller, std::string id,
                                                   Errand errand, Fds& fds) {
  if (id.size() > kMaxNameBytes) {
    throw no_such_sandbox(id);
  }
  require_hop_left(caller, id);

  std::optional<std::string> tried;
  api::Relay relay;
  if (const Sighting* seen = sightings_.find(id);
      seen != nullptr && Clock::now() < seen->until && !caller.hops) {
    tried = seen->node;
    relay = co_await cluster_->forward(*tried, errand, fds);
    if (relay.reply) {
      co_return std::move(relay.reply);
    }
    if (relay.sent) {
      throw silence_of(*tried, relay);
    }
    sightings_.erase(id);
  }

  const api::Title title = co_await locate(caller, id);
  if (table_->lookup(id)) {
    co_return std::nullopt;
  }
  if (!title.node || !may_see(caller, title.tenant)) {
    throw no_such_sandbox(id);
  }

  const std::string node = title.node.value();
  if (node != cluster_->name()) {
    if (node != tried) {
      remember(id, node);
      relay = co_await cluster_->forward(node, errand, fds);
    }
    if (relay.reply) {
      co_return std::move(relay.reply);
    }
    sightings_.erase(id);
    if (relay.sent || cluster_->peers().contains(node)) {
      throw silence_of(node, relay);
    }
  }
  co_return co_await without_owner(title, errand);
}

Task<api::Title> Routing::locate(const api::Caller& caller, std::string id) {
  const api::Title wanted{.id = id};
  api::Title title = wanted;
  bool is_known = true;
  try {
    title = co_await call(api::cluster::kLocate, wanted);
  } catch (const Error& error) {
    if (error.code() != Code::kNoCapacity) {
      throw;
    }
    is_known = false;
  }
  if (title.node || (is_known && caller.hops > 0)) {
    co_return title;
  }

  const Errand errand(api::member::kFind, wanted);
  Poll poll;
  Poll of_departed;
  std::vector<Task<>> questions;
  questions.push_back(keep(cluster_->poll(errand), poll));
  for (const std::string& node : cluster_->lately_departed()) {
    questions.push_back(cluster_->poll_one(node, errand, kPromptAnswer, of_departed));
  }
  co_await all_of(std::move(questions));

  poll.replies.merge(of_departed.replies);
  for (const auto& [node, reply] : poll.replies) {
    // One that is archived may be a stale copy, which its node has yet to learn.
    if (auto found = decode<api::Title>(reply); found.node && (!title.node || !found.archive)) {
      title = std::move(found);
    }
  }
  title.archive.reset();
  if (!title.node && !is_known && (poll.incomplete() || !cluster_->has_met())) {
    throw Error(
        Code::kNoCapacity,
        concat("cannot tell where sandbox ", quote(id), " is: the cluster's ledger is out ",
               "of reach, and ", poll.incomplete().value_or("the other nodes are not known yet")));
  }
  co_return title;
}

// The title names a node that has left, or this one, which has no such sandbox.
Task<std::optional<std::string>> Routing::without_owner(api::Title title, const Errand& errand) {
  if (title.archive) {
    co_await lifecycle_->adopt(title);
    co_return std::nullopt;
  }

  if (title.node == cluster_->name() || is_removal(errand)) {
    co_await call(api::cluster::kRelease, title);
    if (title.node == cluster_->name()) {
      throw no_such_sandbox(title.id);
    }
    co_return "{}";
  }
  throw Error(Code::kSandboxLost,
              concat("sandbox ", title.id, " was lost: its node ", quote(title.node.value_or("")),
                     " has left the cluster, and does not answer"));
}

void Routing::remember(const std::string& id, std::string node) {
  sightings_.put(id, {.node = std::move(node), .until = Clock::now() + kSightingLife});
}

void require_hop_left(const api::Caller& caller, const std::string& id) {
  if (caller.hops >= kMaxHops) {
    throw Error(Code::kNoCapacity, concat("sandbox ", quote(id), " is moving; try again"));
  }
}

Task<std::string> chase(std::function<Task<std::optional<std::string>>()> attempt) {
  for (int moves = 0; moves <= kMaxMovesPerCall; ++moves) {
    if (std::optional<std::string> reply = co_await attempt()) {
      co_return std::move(*reply);
    }
  }
  throw Error(Code::kNoCapacity, "the sandbox is moving between nodes; try again");
}

}  // namespace cloche::core
