// Limits on what a node makes of other nodes' words.
#include "core/cluster/routing.h"

#include "core/cluster/scheduler.h"
#include "core/host/host.h"
#include "tests/unit/support.h"

namespace cloche::core {
namespace {

TEST(RoutingLimits, Hops) {
  EXPECT_NO_THROW(require_hop_left({.hops = 3}, "id"));
  EXPECT_THAT(failure_of([] { require_hop_left({.hops = 4}, "id"); }), StartsWith("no_capacity"));
}

Task<std::optional<std::string>> reply_after(int& moves) {
  if (moves-- > 0) {
    co_return std::nullopt;
  }
  co_return "reply";
}

TEST(RoutingLimits, Moves) {
  Host host;
  const auto chase_through = [&host](int moves) {
    return host.run(chase([&moves] { return reply_after(moves); }));
  };
  EXPECT_EQ(chase_through(4), "reply");
  EXPECT_THAT(failure_of([&] { chase_through(5); }), StartsWith("no_capacity"));
}

TEST(RoutingLimits, PeersToTry) {
  Tenants tenants;
  Cluster cluster(tenants);
  const auto add_peer = [&cluster](std::int64_t room_mb) {
    api::NodeStatus peer{.name = concat(room_mb)};
    peer.max_sandboxes = 1;
    peer.max_memory_mb = room_mb;
    cluster.observe({.members = {peer}});
  };
  const api::Shape shape{.backend = "auto"};

  std::ranges::for_each(std::array{1, 2, 3, 4}, add_peer);
  EXPECT_THAT(peers_for(cluster, shape), ElementsAre("4", "3", "2", "1"));
  add_peer(5);
  EXPECT_THAT(peers_for(cluster, shape), ElementsAre("5", "4", "3", "2"));
}

// Of a tenant with one request a second, that has made so many on other nodes.
int seconds_of_debt(std::int64_t requests) {
  TenantConfig tenant{.name = "ant"};
  tenant.max_requests_per_second = 1;
  Tenants tenants;
  tenants.replace({.tenants = {{"ant", tenant}}});

  const Clock::time_point start = Clock::now();
  tenants.charge_elsewhere("ant", requests, start);
  int waited = 0;
  const auto ask = [&] { tenants.charge("ant", start + std::chrono::seconds(waited)); };
  while (failure_of(ask).starts_with("quota_exceeded")) {
    ++waited;
  }
  return waited - 1;  // The first request was within the rate.
}

TEST(RoutingLimits, ATenantsDebt) {
  EXPECT_EQ(seconds_of_debt(1 + 10), 10);
  EXPECT_EQ(seconds_of_debt(1 + 11), 10);
}

}  // namespace
}  // namespace cloche::core
