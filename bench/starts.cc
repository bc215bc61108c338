// The suite `start`: creating sandboxes, the first command, and idle memory.
#include <thread>

#include "bench/bare_beast.h"
#include "bench/bare_qemu.h"
#include "bench/memory.h"
#include "bench/pinning.h"
#include "bench/scenarios.h"
#include "bench/spawn.h"
#include "bench/test_node.h"

namespace cloche::bench {
namespace {

constexpr int kPingsPerRound = 200;
constexpr int kExecsPerRound = 20;
constexpr int kIdleSandboxes = 3;
constexpr int kBurst = 16;

// Long enough for a VMM to be started ahead, and for a guest to finish waking.
constexpr auto kPause = std::chrono::milliseconds(400);

// What a node with a full pool can do.
struct WarmFigures {
  Series bare_beast{.name = "bare Beast server"};
  Series health{.name = "/healthz"};
  Series create{.name = "warm create"};
  Series create_and_exec{.name = "warm create + exec true"};
  Series first_exec{.name = "first exec true"};
  Series exec{.name = "exec true"};
  Series memory{.name = "private memory, warm", .unit = "MiB"};
};

// A burst takes half the pool, back to back. `between` runs once a round, on a quiet node.
template <class Between>
WarmFigures measure_warm(const std::string& backend, int rounds, Between between) {
  TestNode node(
      backend, concat(R"({"pools": [{"backend": ")", backend, R"(", "warm": )", 2 * kBurst, "}]}"));
  node.create();  // Says why, if the backend cannot work.
  node.delete_all();
  const BareBeast beast = start_bare_beast();
  ClientConnection bare_beast({.url = beast.url, .token = std::string(64, 'x')});

  WarmFigures figures;
  std::string reply;
  repeat(rounds, [&] {
    node.wait_until_pool_is_full();
    between();

    std::optional<Pinning> pinning(std::vector{node.pid(), beast.thread});
    repeat(kPingsPerRound,
           [&] { figures.bare_beast.time([&] { bare_beast.request("GET", "/healthz"); }); });
    repeat(kPingsPerRound, [&] { figures.health.time([&] { node.check_health(); }); });

    std::vector<std::string> ids;
    repeat(kBurst, [&] {
      figures.create.time([&] { reply = node.create(); });
      ids.push_back(count_miss(figures.create, reply).id);
    });
    pinning.reset();

    node.wait_until_pool_is_full();
    for (const std::string& id : ids) {
      figures.first_exec.time([&] { reply = node.exec_true(id); });
      require_success(reply);
    }
    repeat(kExecsPerRound, [&] {
      figures.exec.time([&] { reply = node.exec_true(ids.back()); });
      require_success(reply);
    });

    repeat(kBurst, [&] {
      figures.create_and_exec.time(
          [&] { reply = node.exec_true(count_miss(figures.create_and_exec, node.create()).id); });
      require_success(reply);
    });
    node.delete_all();
  });

  node.wait_until_pool_is_full();
  std::this_thread::sleep_for(kPause);
  for (const std::vector<pid_t>& machine : node.machines()) {
    figures.memory.samples.push_back(private_mebibytes(machine));
  }
  return figures;
}

void report_creates(Report& report, const std::string& backend, const WarmFigures& warm) {
  report.results.push_back(compare(backend, warm.health, &warm.bare_beast, 1.5));
  report.results.push_back(compare(backend, warm.create, &warm.health, 2));
}

void time_clone(TestNode& node, Series& series) {
  std::this_thread::sleep_for(kPause);
  std::string reply;
  series.time([&] { reply = node.create(); });
  if (count_miss(series, reply).source != api::Source::kClone) {
    throw Error(Code::kInternal, "a create was not a clone; see the node's warning above");
  }
  node.delete_all();
}

// Clones with nothing done ahead. Returns their golden.
Path measure_plain_clones(int rounds, Series& time, Series& memory, Report& report) {
  TestNode node("microvm", R"({"keep_warm": false})");
  std::string reply;
  repeat(kIdleSandboxes, [&] { reply = node.create(); });
  note_accelerator(report, decode<api::Sandbox>(reply));

  std::this_thread::sleep_for(kPause);
  for (const std::vector<pid_t>& machine : node.machines()) {
    memory.samples.push_back(private_mebibytes(machine));
  }
  Path golden = golden_of(node.machines().at(0).back());
  node.delete_all();

  repeat(rounds, [&] { time_clone(node, time); });
  return golden;
}

void measure_namespace(int rounds, Report& report) {
  const std::string backend = "namespace";
  const std::string true_program = find_program("true").value_or("true");
  const std::vector<std::string> bwrap_argv{find_program("bwrap").value_or("bwrap"),
                                            "--unshare-all",
                                            "--ro-bind",
                                            "/",
                                            "/",
                                            true_program};

  Series spawn{.name = "spawn true"};
  Series bwrap{.name = "bwrap --unshare-all true"};
  const WarmFigures warm = measure_warm(backend, rounds, [&] {
    repeat(kExecsPerRound, [&] { spawn.time([&] { spawn_and_wait({true_program}); }); });
    repeat(kExecsPerRound, [&] { bwrap.time([&] { spawn_and_wait(bwrap_argv); }); });
    std::this_thread::sleep_for(kPause);  // The kernel frees their namespaces in the background.
  });

  report_creates(report, backend, warm);
  report.results.push_back(compare(backend, warm.create_and_exec, &bwrap, 0.3));
  report.results.push_back(compare(backend, warm.exec, &spawn, 2));
  report.results.push_back(compare(backend, warm.memory, nullptr, 3));
}

void measure_microvm(int rounds, Report& report) {
  const std::string backend = "microvm";
  Series plain_clone{.name = "clone, no VMM started ahead"};
  Series memory{.name = "private memory, clone", .unit = "MiB"};
  const Path golden = measure_plain_clones(rounds, plain_clone, memory, report);

  Series clone{.name = "clone, pool empty"};
  Series bare_start{.name = "bare QEMU"};
  Series bare_memory{.name = "bare QEMU", .unit = "MiB"};
  {
    TestNode node(backend, R"({"pools": []})");
    node.create();
    repeat(rounds, [&] {
      time_clone(node, clone);

      std::this_thread::sleep_for(kPause);
      BareQemu qemu(golden);
      bare_start.time([&] { qemu.start_and_ping(); });
      std::this_thread::sleep_for(kPause);
      bare_memory.samples.push_back(private_mebibytes({qemu.pid()}));
    });
  }

  const WarmFigures warm =
      measure_warm(backend, rounds, [] { std::this_thread::sleep_for(kPause); });
  report_creates(report, backend, warm);
  report.results.push_back(compare(backend, warm.create_and_exec, nullptr, std::nullopt));
  report.results.push_back(compare(backend, warm.first_exec, &warm.exec, 2));
  report.results.push_back(compare(backend, clone, &bare_start, 0.7));
  report.results.push_back(compare(backend, plain_clone, &bare_start, std::nullopt));
  report.results.push_back(compare(backend, memory, &bare_memory, 1.15));
  report.results.push_back(compare(backend, warm.memory, &bare_memory, std::nullopt));
}

}  // namespace

void measure_starts(const std::string& backend, Plan plan, Report& report) {
  (backend == "namespace" ? measure_namespace : measure_microvm)(plan.rounds, report);
}

}  // namespace cloche::bench
