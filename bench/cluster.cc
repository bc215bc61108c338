// The suite `cluster`: what membership costs a warm create, and what a hop costs a call.

#include <thread>

#include "bench/pinning.h"
#include "bench/scenarios.h"
#include "bench/scratch.h"
#include "bench/test_node.h"
#include "cloche/random.h"
#include "libs/http/tcp.h"

namespace cloche::bench {
namespace {

constexpr int kClusterBurst = 16;
constexpr int kHopsPerRound = 40;

std::string free_url() {
  const Fd probe = http::listen_tcp({.host = "127.0.0.1", .port = "0"});
  return "http://" + http::to_string(http::local_address(probe.get()));
}

class Etcd {
 public:
  Etcd() : process_(command()) { write_new_file(secret_file(), to_hex(random_bytes(32))); }

  // For a node of that name.
  [[nodiscard]] std::map<std::string, RawJson> settings(std::string_view name) const {
    return {{"cluster-etcd",
             {concat(R"({"endpoints": [")", url_, R"("], "listen": "127.0.0.1:0", "name": ")", name,
                     R"(", "secret_file": )", encode(secret_file().native()), "}")}}};
  }

 private:
  [[nodiscard]] Path secret_file() const { return scratch_ / "secret"; }

  [[nodiscard]] Program command() const {
    const std::optional<Path> program = find_program("etcd");
    if (!program) {
      throw Error(Code::kUnsupported, "the suite `cluster` needs the program etcd");
    }
    return {.argv = {*program, "--data-dir", scratch_ / "etcd", "--listen-client-urls", url_,
                     "--advertise-client-urls", url_, "--listen-peer-urls", free_url()}};
  }

  Scratch scratch_;
  std::string url_ = free_url();
  Process process_;
};

void wait_until_joined(const TestNode& node, std::size_t members) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (Client(node.address()).nodes().nodes.size() < members) {
    if (std::chrono::steady_clock::now() > limit) {
      throw Error(Code::kInternal, "the nodes did not find each other through etcd");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // The API has no event for it.
  }
}

// Returns the last one's id.
std::string time_creates(TestNode& node, Series& series) {
  const Pinning pinning({node.pid()});
  std::string reply;
  std::string id;
  repeat(kClusterBurst, [&] {
    series.time([&] { reply = node.create(); });
    id = count_miss(series, reply).id;
  });
  return id;
}

struct Calls {
  explicit Calls(std::string_view way)
      : get{.name = concat("get, ", way)}, exec{.name = concat("exec true, ", way)} {}

  void time(TestNode& node, const std::string& id) {
    node.get(id);  // The first finds the owner, and connects.
    repeat(kHopsPerRound, [&] { get.time([&] { node.get(id); }); });
    std::string reply;
    repeat(kHopsPerRound, [&] {
      exec.time([&] { reply = node.exec_true(id); });
      require_success(reply);
    });
  }

  Series get;
  Series exec;
};

}  // namespace

void measure_cluster(const std::string& backend, Plan plan, Report& report) {
  const Etcd etcd;
  const std::string pool =
      concat(R"({"pools": [{"backend": ")", backend, R"(", "warm": )", 2 * kClusterBurst, "}]}");
  TestNode lone(backend, pool);
  TestNode member(backend, pool, etcd.settings("member"));
  TestNode other(backend, pool, etcd.settings("other"));
  wait_until_joined(member, 2);
  wait_until_joined(other, 2);

  Series alone{.name = "warm create, lone node"};
  Series together{.name = "warm create, cluster member"};
  Calls direct("direct");
  Calls forwarded("through another node");
  const auto settle = [&] {
    for (TestNode* node : {&lone, &member, &other}) {
      node->wait_until_pool_is_full();
    }
  };
  repeat(plan.rounds, [&] {
    settle();
    time_creates(lone, alone);
    settle();
    const std::string id = time_creates(member, together);
    settle();
    {
      const Pinning pinning({member.pid(), other.pid()});
      direct.time(member, id);
      forwarded.time(other, id);
    }
    lone.delete_all();
    member.delete_all();
  });

  report.results.push_back(compare(backend, together, &alone, 1.2));
  report.results.push_back(compare(backend, forwarded.get, &direct.get, 2.5));
  report.results.push_back(compare(backend, forwarded.exec, &direct.exec, 2.5));
}

}  // namespace cloche::bench
