// The suite `snapshot`: what forks, branches and wakes cost, against a clone from the pool.
#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "bench/bare_qemu.h"
#include "bench/memory.h"
#include "bench/scenarios.h"
#include "bench/test_node.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/qemu/memory_copy.h"

namespace cloche::bench {
namespace {

using microvm::GuestMemory;

constexpr const char* kBackend = "microvm";
constexpr std::int64_t kFurtherChildren = 8;
constexpr std::int64_t kMostDirtyMb = 64;
constexpr std::int64_t kMostDiskMb = 400;

// Long enough for a VMM to be started ahead, and for a guest to finish waking.
void settle() {
  std::this_thread::sleep_for(std::chrono::milliseconds(400));
}

// A sandbox that is a fresh clone, on a node that works nothing ahead.
class Parent {
 public:
  Parent(TestNode& node, const std::string& command)
      : node_(&node), client_(node.address()), id_(decode<api::Sandbox>(node.create()).id) {
    require_success(encode(client_.exec(id_, {.command = command})));
    settle();
  }

  Parent(const Parent&) = delete;
  Parent& operator=(const Parent&) = delete;
  ~Parent() { node_->delete_all(); }

  [[nodiscard]] const std::string& id() const { return id_; }
  Client& client() { return client_; }

  api::Fork fork(std::int64_t count, Series& series) {
    api::Fork fork;
    series.time([&] { fork = client_.fork(id_, {.count = count}); });
    return fork;
  }

 private:
  TestNode* node_;
  Client client_;
  std::string id_;
};

// One after the other, which is the quickest way that a file can take them.
void copy_written_pages(pid_t vmm, const Path& golden, const Path& to) {
  GuestMemory memory(vmm, golden / microvm::kMemoryFile);
  const Fd file = open_file(to, O_WRONLY | O_CREAT | O_EXCL);
  const std::vector<std::size_t> written = memory.written_pages();
  for (std::span rest(written); !rest.empty();) {
    const std::size_t count = std::min(rest.size(), GuestMemory::kBatch);
    write_blocking(file.get(), memory.read(rest.first(count)));
    rest = rest.subspan(count);
  }
}

Result measure_pause(TestNode& node, int rounds, std::int64_t dirty_mb) {
  Series pause{.name = concat("pause in a fork, ", dirty_mb, " MiB written")};
  Series baseline{.name = "copy dirty pages + bare state save"};
  Series unused;
  repeat(rounds, [&] {
    Parent parent(node,
                  concat("dd if=/dev/zero bs=1M count=", dirty_mb, " | tr '\\0' x >/dev/shm/x"));
    const pid_t vmm = node.machines().at(0).back();
    const Path golden = golden_of(vmm);
    {
      const Scratch folder;
      BareQemu qemu(golden);
      qemu.start_and_ping();
      settle();
      baseline.time([&] {
        copy_written_pages(vmm, golden, folder / "pages");
        qemu.save_state();
      });
    }
    pause.samples.push_back(parent.fork(1, unused).pause_ms);
  });
  return compare(kBackend, pause, &baseline, 1.5);
}

// Without `direct` the guest keeps the data in its cache too, and that is memory.
Result measure_disk_use(TestNode& node, const Plan& plan, bool direct) {
  const std::int64_t small_mb =
      std::max<std::int64_t>(std::min(plan.mebibytes, kMostDiskMb) / 10, 1);
  const auto measure = [&](std::int64_t megabytes) {
    Series forks{.name = concat("fork, ", megabytes, " MiB on disk", direct ? "" : " and cached")};
    repeat(plan.rounds, [&] {
      Parent(node, concat("yes | dd of=/work/x bs=1M iflag=fullblock conv=fsync count=", megabytes,
                          direct ? " oflag=direct" : ""))
          .fork(1, forks);
    });
    return forks;
  };

  const Series small = measure(small_mb);
  return compare(kBackend, measure(10 * small_mb), &small,
                 direct ? std::optional(2) : std::nullopt);
}

// Of the machines that are not among `earlier`.
void measure_memory(const TestNode& node, const std::vector<std::vector<pid_t>>& earlier,
                    Series& series) {
  settle();
  for (const std::vector<pid_t>& machine : node.machines()) {
    if (std::ranges::count(earlier, machine) == 0) {
      series.samples.push_back(private_mebibytes(machine));
    }
  }
}

struct Starts {
  Series clone{.name = "clone, pool empty"};
  Series clone_and_call{.name = "clone + list processes"};
  Series plain_clone{.name = "clone, no VMM started ahead"};
  Series child{.name = "each further child"};
  Series wake{.name = "wake + list processes"};
  Series branch{.name = "branch"};
  Series clone_memory{.name = "private memory, clone", .unit = "MiB"};
  Series child_memory{.name = "private memory, idle child", .unit = "MiB"};
};

void measure_children(TestNode& node, Starts& starts) {
  settle();
  starts.plain_clone.time([&] { node.create(); });
  measure_memory(node, {}, starts.clone_memory);
  node.delete_all();

  Parent parent(node, "true");
  const std::vector<std::vector<pid_t>> earlier = node.machines();
  Series forks;
  parent.fork(1, forks);
  settle();
  parent.fork(1 + kFurtherChildren, forks);
  starts.child.samples.push_back((forks.samples[1] - forks.samples[0]) / kFurtherChildren);
  measure_memory(node, earlier, starts.child_memory);
}

// Alone on its node, as the clone that it is compared with is.
void measure_wake(TestNode& node, Starts& starts) {
  Parent parent(node, "true");
  parent.client().hibernate(parent.id());
  settle();
  starts.wake.time([&] { parent.client().call(parent.id(), api::routes::kListProcesses); });
}

// A serving node starts a VMM ahead for both, once it has seen the first of each.
void measure_clones_and_branches(int rounds, Starts& starts) {
  TestNode node(kBackend, R"({"pools": []})");
  Client client(node.address());
  const api::Checkpoint checkpoint =
      client.create_checkpoint(decode<api::Sandbox>(node.create()).id);
  const api::SandboxSpec branch{.labels = checkpoint.labels, .checkpoint = checkpoint.id};
  client.create(branch);

  repeat(rounds, [&] {
    node.delete_all();
    settle();
    starts.clone_and_call.time([&] {
      std::string reply;
      starts.clone.time([&] { reply = node.create(); });
      client.call(decode<api::Sandbox>(reply).id, api::routes::kListProcesses);
    });
    node.delete_all();
    settle();
    starts.branch.time([&] { client.create(branch); });
  });
}

}  // namespace

void measure_snapshots(const std::string& backend, Plan plan, Report& report) {
  if (backend != kBackend) {
    return;
  }

  Starts starts;
  measure_clones_and_branches(plan.rounds, starts);

  TestNode node(kBackend, R"({"keep_warm": false})");
  note_accelerator(report, decode<api::Sandbox>(node.create()));
  node.delete_all();
  repeat(plan.rounds, [&] {
    measure_children(node, starts);
    measure_wake(node, starts);
  });

  std::vector<Result>& results = report.results;
  results.push_back(measure_pause(node, plan.rounds, 0));
  results.push_back(measure_pause(node, plan.rounds, std::min(plan.mebibytes, kMostDirtyMb)));
  results.push_back(compare(kBackend, starts.child, &starts.clone, 1.5));
  results.push_back(compare(kBackend, starts.wake, &starts.clone_and_call, 1.5));
  results.push_back(compare(kBackend, starts.branch, &starts.clone, 1.5));
  results.push_back(compare(kBackend, starts.plain_clone, &starts.clone, std::nullopt));
  results.push_back(compare(kBackend, starts.child_memory, &starts.clone_memory, 1.2));
  results.push_back(measure_disk_use(node, plan, true));
  results.push_back(measure_disk_use(node, plan, false));
}

}  // namespace cloche::bench
