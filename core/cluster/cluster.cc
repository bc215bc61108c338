#include "core/cluster/cluster.h"

#include <algorithm>

namespace cloche::core {
namespace {

constexpr auto kSuspicion = std::chrono::seconds(5);
constexpr auto kRemembrance = std::chrono::minutes(10);

// A node that has refused the sandbox has nothing to report.
constexpr auto kExpectationLife = std::chrono::milliseconds(500);

}  // namespace

std::optional<std::string> Poll::incomplete() const {
  return silent.empty() ? std::nullopt
                        : std::optional("these nodes did not answer: " + join(silent, ", "));
}

Task<std::optional<std::string>> Cluster::join() {
  const std::vector<std::string> providers = co_await providers_of(api::cluster::kInterface);
  if (providers.empty()) {
    co_return std::nullopt;
  }

  try {
    api::Seat seat = co_await call(api::cluster::kJoin, kNothing);
    name_ = std::move(seat.node);
    co_return std::move(seat.token_key);
  } catch (const Error& error) {
    throw Error(error.code(), concat("cannot join the cluster through ", quote(providers.front()),
                                     ": ", error.what()));
  }
}

bool Cluster::is_suspect(const std::string& node) const {
  const auto failure = last_failures_.find(node);
  return failure != last_failures_.end() && Clock::now() < failure->second + kSuspicion;
}

std::vector<std::string> Cluster::lately_departed() const {
  std::vector<std::string> nodes;
  for (const auto& [node, time] : departures_) {
    if (Clock::now() < time + kRemembrance && !peers_.contains(node) && !is_suspect(node)) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

void Cluster::observe(const api::News& news) {
  ledger_ = news.ledger;
  has_met_ = has_met_ || news.whole;
  for (auto peer = peers_.begin(); peer != peers_.end();) {
    if (news.whole ? std::ranges::count(news.members, peer->first, &api::NodeStatus::name) == 0
                   : std::ranges::count(news.departed, peer->first) > 0) {
      departures_[peer->first] = Clock::now();
      peer = peers_.erase(peer);
    } else {
      ++peer;
    }
  }
  for (const api::NodeStatus& member : news.members) {
    if (member.name != name_) {
      peers_.try_emplace(member.name, member);
      hear(member);
    }
  }
}

void Cluster::hear(api::NodeStatus report) {
  // One that is much older comes from a clock that has been set back.
  constexpr std::int64_t kLongestDelayUs = 10'000'000;
  const auto known = peers_.find(report.name);
  if (known == peers_.end()) {
    return;
  }
  if (const std::int64_t age = known->second.reported_unix_us - report.reported_unix_us;
      age > 0 && age < kLongestDelayUs) {
    return;
  }

  for (const auto& [tenant, holdings] : report.tenants) {
    if (const std::int64_t more = holdings.requests - known->second.tenants[tenant].requests;
        more > 0) {
      tenants_->charge_elsewhere(tenant, more);
    }
  }
  expectations_.erase(report.name);
  known->second = std::move(report);
}

void Cluster::expect_sandbox(const std::string& node, std::int64_t memory_mb) {
  api::Holdings more = expected_on(node);
  ++more.running;
  more.memory_mb += memory_mb;
  expectations_[node] = {.more = more, .until = Clock::now() + kExpectationLife};
}

api::Holdings Cluster::expected_on(const std::string& node) const {
  const auto found = expectations_.find(node);
  const bool holds = found != expectations_.end() && Clock::now() < found->second.until;
  return holds ? found->second.more : api::Holdings();
}

Task<api::Relay> Cluster::forward(std::string node, Errand errand, Fds& fds) {
  constexpr auto kForward = api::cluster::kForward;
  const api::Relayed relayed{.node = node,
                             .interface = errand.interface,
                             .method = errand.method,
                             .message = std::move(errand.message)};
  Message request{.json = encode(relayed), .fds = std::exchange(fds, {})};
  Message reply = co_await call_raw("", kForward.interface, kForward.name, std::move(request));

  fds = std::move(reply.fds);
  auto relay = decode<api::Relay>(reply.json);
  if (relay.reply) {
    last_failures_.erase(node);
  } else {
    last_failures_[node] = Clock::now();
  }
  co_return relay;
}

Task<api::Relay> Cluster::forward(std::string node, Errand errand) {
  Fds none;
  co_return co_await forward(std::move(node), std::move(errand), none);
}

Task<std::string> Cluster::ask(std::string node, Errand errand) {
  api::Relay relay = co_await forward(node, std::move(errand));
  if (!relay.reply) {
    throw silence_of(node, relay);
  }
  co_return std::move(*relay.reply);
}

Task<Poll> Cluster::poll(Errand errand, Duration limit) {
  Poll poll;
  std::vector<Task<>> questions;
  questions.reserve(peers_.size());
  for (const auto& [name, peer] : peers_) {
    questions.push_back(poll_one(name, errand, limit, poll));
  }
  co_await all_of(std::move(questions));
  co_return poll;
}

Task<> Cluster::poll_one(std::string node, Errand errand, Duration limit, Poll& poll) {
  try {
    std::string reply = co_await within(limit, "", ask(node, errand));
    poll.replies[node] = std::move(reply);
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    if (error.code() != Code::kNotFound) {
      poll.silent.push_back(node);
      last_failures_[node] = Clock::now();
    }
  }
}

Task<> Cluster::confer() {
  if (peers_.empty()) {
    co_return;
  }
  count_conference();
  const api::NodeStatus own = co_await call(api::member::kReport, kNothing);
  const Poll answers = co_await poll(Errand(api::member::kConfer, own));
  for (const auto& [node, reply] : answers.replies) {
    hear(decode<api::NodeStatus>(reply));
  }
}

Task<> Cluster::catch_up() const {
  if (ledger_) {
    co_await quietly(discard(call(api::cluster::kCatchUp, kNothing)));
  }
}

Error silence_of(const std::string& node, const api::Relay& relay) {
  if (relay.sent) {
    return {Code::kInternal, concat("the node ", quote(node), " stopped answering during this ",
                                    "call, which it may have carried out: ", relay.trouble)};
  }
  return {Code::kNoCapacity,
          concat("the node ", quote(node), " does not answer (", relay.trouble, "); try again")};
}

bool is_pool_for(const api::PoolStatus& pool, const api::Shape& shape) {
  const auto traits = [](const api::Shape& one) {
    return std::tuple(
        std::tie(one.backend, one.image, one.cpus, one.memory_mb, one.disk_mb, one.template_name),
        one.snapshot.has_value());
  };
  return traits(pool.shape) == traits(shape);
}

}  // namespace cloche::core
