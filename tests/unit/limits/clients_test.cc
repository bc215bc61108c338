// Limits on what a client keeps: of etcd, and of a node.
#include "libs/crypto/crypto.h"
#include "plugins/cluster/etcd/titles.h"
#include "sdk/cpp/connections.h"
#include "tests/unit/limits/loopback.h"

namespace cloche::cluster {
namespace {

class ClientLimits : public OnLoopback {
 protected:
  ClientLimits() { tasks.spawn(serve_http(R"({"header": {}})")); }

  Task<> until_heard() {
    while (heard.empty()) {
      co_await yield();
    }
  }

  Config config{.endpoints = {url}};
  Etcd etcd{config, "/"};
};

TEST_F(ClientLimits, IdleConnectionsToEtcd) {
  for (const int requests : {8, 9}) {
    run_at_once(requests, [this] { return etcd.run_all({}); });
    EXPECT_EQ(clients(), 8);
  }
}

TEST_F(ClientLimits, UnwrittenTitles) {
  const Membership membership(etcd, config, {});
  Titles titles(etcd, membership, {}, 2);
  for (const char* id : {"first", "last", "beyond"}) {
    titles.note({.id = id});
  }
  host.run(guarded(until_heard(), titles.keep_writing()));

  EXPECT_THAT(heard, HasSubstr(to_base64("/cloche/v1/titles/last")));
  EXPECT_THAT(heard, testing::Not(HasSubstr(to_base64("/cloche/v1/titles/beyond"))));
}

// Each is in use until the last has been.
void use_at_once(Connections& connections, int count) {
  if (count > 0) {
    connections.use({}, Repeat::kSafe, [&](ClientConnection& connection) {
      connection.request("GET", "/");
      use_at_once(connections, count - 1);
    });
  }
}

TEST_F(ClientLimits, IdleConnectionsToANode) {
  Connections connections({.url = url, .token = "any"});
  for (const int requests : {16, 17}) {
    host.run(blocking([&] { use_at_once(connections, requests); }));
    EXPECT_EQ(clients(), 16);
  }
}

}  // namespace
}  // namespace cloche::cluster
