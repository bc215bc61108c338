// backend/1: snapshots and volumes.
#include "cloche/random.h"
#include "contracts/backend.h"

namespace cloche::contracts {
namespace {

namespace backend = api::backend;

constexpr std::int64_t kVolumeMb = 16;

// Fills a folder, and returns the order for a machine that starts from it.
Task<api::MachineOrder> save(api::MachineOrder order, api::SnapshotOrder snapshot) {
  co_await call(snapshot.machine.backend, backend::kSnapshot, snapshot);
  order.id = random_name();
  order.shape.snapshot = snapshot.folder;
  co_return order;
}

Task<> branches_from_a_snapshot(Trial& trial) {
  const api::BackendInfo info = co_await describe_subject(trial);
  require_capability(info.capabilities.snapshots.has_value(), "snapshots");
  const bool with_memory = info.capabilities.snapshots == api::Contents::kMemory;

  const api::MachineOrder order = co_await order_from_subject(trial);
  const api::Machine parent = co_await make_machine(order);
  co_await run_in(parent, "echo before | tee note >/dev/shm/note");

  const api::SnapshotOrder snapshot{.machine = parent,
                                    .folder = trial.new_folder(),
                                    .contents = info.capabilities.snapshots.value(),
                                    .durable = true};
  const api::MachineOrder branch = co_await save(order, snapshot);
  co_await run_in(parent, "echo after | tee note >/dev/shm/note");
  co_await tell(parent, backend::kDestroy);

  const api::Machine child = co_await trial.ask(backend::kCreate, branch);
  remove_tree(snapshot.folder);
  expect_text("the branch's host name", co_await run_in(child, "uname -n"), branch.id + "\n");
  expect_text("a file of the branch", co_await run_in(child, "cat note"), "before\n");
  if (with_memory) {
    expect_text("its memory", co_await run_in(child, "cat /dev/shm/note"), "before\n");
  }
  co_await tell(child, backend::kDestroy);
}

Task<> refuses_a_damaged_snapshot(Trial& trial) {
  const api::BackendInfo info = co_await describe_subject(trial);
  require_capability(info.capabilities.snapshots.has_value(), "snapshots");

  const api::MachineOrder order = co_await order_from_subject(trial);
  const api::Machine parent = co_await make_machine(order);
  const api::SnapshotOrder snapshot{.machine = parent,
                                    .folder = trial.new_folder(),
                                    .contents = api::Contents::kDisk,
                                    .durable = true};
  api::MachineOrder branch = co_await save(order, snapshot);
  co_await tell(parent, backend::kDestroy);

  // Its files may be links to others, so a copy is what gets cut short.
  const Path damaged = trial.new_folder();
  for (const auto& file : std::filesystem::directory_iterator(snapshot.folder)) {
    const Path copy = damaged / file.path().filename();
    copy_sparse(file, copy);
    std::filesystem::resize_file(copy, file.file_size() / 2);
  }
  branch.shape.snapshot = damaged;
  co_await expect_failure(Code::kConflict, "`create`", trial.ask(backend::kCreate, branch));
}

Task<> keeps_a_volume(Trial& trial) {
  const api::BackendInfo info = co_await describe_subject(trial);
  require_capability(info.capabilities.volumes, "volumes");

  const api::VolumeFolder volume{.folder = trial.new_folder() / "volume"};
  api::MachineOrder order = co_await order_from_subject(trial);
  order.volumes.push_back(
      {.folder = volume.folder, .size_mb = kVolumeMb, .target = "/data", .writable = true});

  const api::Machine writer = co_await make_machine(order);
  co_await run_in(writer, "echo kept >/data/note");
  co_await tell(writer, backend::kFlush);
  co_await tell(writer, backend::kDestroy);

  order.id = random_name();
  order.volumes[0].writable = false;
  const api::Machine reader = co_await make_machine(order);
  expect_text("a file on the volume", co_await run_in(reader, "cat /data/note"), "kept\n");
  co_await run_in(reader, "! touch /data/more");
  co_await tell(reader, backend::kDestroy);

  co_await trial.ask(backend::kRemoveVolume, volume);
  expect(!std::filesystem::exists(volume.folder), "`remove_volume` left the folder");
  co_await trial.ask(backend::kRemoveVolume, volume);
}

constexpr auto kStorageChecks = std::to_array<Check>({
    {"branches from a snapshot, which outlives its machine", branches_from_a_snapshot},
    {"refuses a damaged snapshot", refuses_a_damaged_snapshot},
    {"keeps a volume from one machine to the next, and removes it", keeps_a_volume},
});

}  // namespace

constinit const Suite kBackendStorageSuite{backend::kInterface, kPatientSeconds, kStorageChecks};

}  // namespace cloche::contracts
