// The suite `load`: sandboxes that come and go without a pause, and a node that holds a thousand.
#include <future>
#include <thread>

#include "bench/bare_jail.h"
#include "bench/scenarios.h"
#include "bench/test_node.h"

namespace cloche::bench {
namespace {

constexpr int kClients = 4;
constexpr int kLivesPerClient = 100;

constexpr int kFew = 10;
constexpr int kCrowd = 1000;
constexpr int kCrowdBurst = 8;
constexpr auto kIdleTime = std::chrono::seconds(2);

// The kernel frees namespaces and cgroups in the background.
constexpr auto kSettleTime = std::chrono::milliseconds(500);

// Adds the time for each life, of all that kClients lead side by side. `finish` counts too.
template <class Live, class Finish>
void time_lives(Series& series, Live live, Finish finish) {
  std::this_thread::sleep_for(kSettleTime);
  series.time([&] {
    std::vector<std::future<void>> clients;
    repeat(kClients, [&] {
      clients.push_back(std::async(std::launch::async, [&live] { repeat(kLivesPerClient, live); }));
    });
    for (std::future<void>& client : clients) {
      client.get();
    }
    finish();
  });
  series.samples.back() /= kClients * kLivesPerClient;
}

void measure_churn(const std::string& backend, int rounds, Report& report) {
  TestNode node(
      backend, concat(R"({"pools": [{"backend": ")", backend, R"(", "warm": 2, "warm_max": 8}]})"));
  const auto sample = decode<api::Sandbox>(node.create());
  node.delete_all();
  const BareJail bare(sample.cpus, sample.memory_mb, sample.disk_mb);

  Series lives{.name = "create, exec and delete, sustained"};
  Series bare_lives{.name = "bwrap with the same mounts and limits"};
  repeat(rounds, [&] {
    node.wait_until_pool_is_full();
    time_lives(bare_lives, [&bare] { bare.run_true(); }, [] {});
    time_lives(lives, [&node] { node.live_once(); }, [&node] { node.wait_until_pool_is_full(); });
  });
  report.results.push_back(compare(backend, lives, &bare_lives, 1 / 0.6));
}

// In bursts from a full pool, each of which is deleted again.
Series time_among(int others, TestNode& node, int rounds) {
  Series series{.name = concat("warm create + exec true, among ", others)};
  repeat(2 * rounds, [&] {
    node.wait_until_pool_is_full();
    std::this_thread::sleep_for(kSettleTime);

    std::vector<std::string> ids;
    std::string reply;
    repeat(kCrowdBurst, [&] {
      series.time(
          [&] { reply = node.exec_true(ids.emplace_back(count_miss(series, node.create()).id)); });
      require_success(reply);
    });
    for (const std::string& id : ids) {
      node.remove(id);
    }
  });
  return series;
}

// Of the node, its keepers and its sandboxes.
double cpu_milliseconds(const TestNode& node) {
  double total = 0;
  for (const pid_t pid : family_of(node.pid())) {
    for (const auto& thread : std::filesystem::directory_iterator(concat("/proc/", pid, "/task"))) {
      const std::string times = try_read_file(thread.path() / "schedstat").value_or("0");
      total += static_cast<double>(parse_integer(split(times, " ").at(0)).value_or(0)) / 1e6;
    }
  }
  return total;
}

Series idle_cpu(TestNode& node) {
  node.wait_until_pool_is_full();
  std::this_thread::sleep_for(kIdleTime);

  const double before = cpu_milliseconds(node);
  std::this_thread::sleep_for(kIdleTime);
  const double used = std::max(cpu_milliseconds(node) - before, 0.0);
  return {.name = concat("CPU, idle with ", kCrowd),
          .unit = "ms/s",
          .samples = {used / static_cast<double>(kIdleTime.count())}};
}

void measure_crowd(const std::string& backend, int rounds, Report& report) {
  TestNode node(backend, concat(R"({"pools": [{"backend": ")", backend, R"(", "warm": )",
                                2 * kCrowdBurst, "}]}"));
  repeat(kFew, [&node] { node.create(); });
  const Series among_few = time_among(kFew, node, rounds);
  repeat(kCrowd - kFew, [&node] { node.create(); });
  const Series among_crowd = time_among(kCrowd, node, rounds);

  report.results.push_back(compare(backend, among_crowd, &among_few, 1.5));
  report.results.push_back(compare(backend, idle_cpu(node), nullptr, 1));
}

}  // namespace

void measure_load(const std::string& backend, Plan plan, Report& report) {
  measure_churn(backend, plan.rounds, report);
  measure_crowd(backend, plan.rounds, report);
}

}  // namespace cloche::bench
