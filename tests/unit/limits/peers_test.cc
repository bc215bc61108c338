// Limits on calls between nodes. The node that is called has no core, and refuses each call.
#include "plugins/cluster/etcd/peers.h"

#include <sys/resource.h>

#include "cloche/call.h"
#include "tests/unit/limits/loopback.h"

namespace cloche::cluster {
namespace {

class PeerLimits : public OnLoopback {
 protected:
  PeerLimits() { tasks.spawn(peers.accept_from(std::move(listener))); }

  Task<> call_with(std::size_t streams) {
    Fds theirs;
    while (theirs.size() < streams) {
      open_channel(theirs);
    }

    const api::Relayed call{.interface = "absent/1", .method = "any", .message = "{}"};
    try {
      const api::Relay relay = co_await peers.forward(http::to_string(address), call, theirs);
      outcome = concat(relay.sent ? "sent: " : "unsent: ", relay.trouble);
    } catch (const Error& error) {
      outcome = error.what();
    }
  }

  std::string outcome_of_call(std::size_t streams = 0) {
    peers.hang_up(http::to_string(address));
    host.run(call_with(streams));
    return outcome;
  }

  Peers peers{std::string(32, 'k'), tasks};
  std::string outcome;
};

TEST_F(PeerLimits, Streams) {
  EXPECT_THAT(outcome_of_call(8), HasSubstr("absent/1"));
  EXPECT_THAT(outcome_of_call(9), HasSubstr("at most 8 streams"));
}

TEST_F(PeerLimits, IdleLinks) {
  for (const int calls : {16, 17}) {
    run_at_once(calls, [this] { return call_with(0); });
    EXPECT_EQ(clients(), 16);
  }
}

TEST_F(PeerLimits, Strangers) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &files), 0);

  Fds strangers;
  while (strangers.size() < 1023) {
    strangers.push_back(http::connect_tcp(address));
    host.run(yield());
  }
  EXPECT_THAT(outcome_of_call(), HasSubstr("absent/1"));

  strangers.push_back(http::connect_tcp(address));
  EXPECT_THAT(outcome_of_call(), StartsWith("unsent: TLS failed"));
}

TEST(NodeLinkLimits, AMessage) {
  core::Host host;
  auto [near_end, far_end] = make_socket_pair();
  const int raw = near_end.get();
  Link sender(std::move(near_end));
  Link receiver(std::move(far_end));

  const std::string beyond((std::size_t{128} << 20) + 1, 'x');
  const std::string_view most = std::string_view(beyond).substr(1);
  Frame frame;
  host.run(all_of(sender.send(Kind::kCall, 0, most), keep(receiver.receive(), frame)));
  EXPECT_TRUE(frame.bytes == most);

  EXPECT_THAT(failure_of([&] { host.run(sender.send(Kind::kCall, 0, beyond)); }),
              StartsWith("too_large"));
  write_blocking(raw, std::string_view("\1\0\x08\0\0\1", 6));
  EXPECT_THAT(failure_of([&] { host.run(receiver.receive()); }), HasSubstr("too large"));
}

}  // namespace
}  // namespace cloche::cluster
