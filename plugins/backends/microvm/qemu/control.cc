#include "plugins/backends/microvm/qemu/control.h"

#include <fcntl.h>

#include <algorithm>

#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/qemu/command.h"
#include "plugins/backends/microvm/qemu/snapshot.h"

namespace cloche::microvm {
namespace {

std::string command(std::string_view name, std::string_view arguments = "") {
  return concat(R"({"execute":")", name, R"(","arguments":{)", arguments, "}}");
}

}  // namespace

Task<> QemuControl::connect() {
  co_await qmp_.connect();
  co_await qmp_.execute(kQmpGreet);
}

VmmVersion QemuControl::version() const {
  const QemuVersion& version = qmp_.version();
  return {.name = "QEMU", .major = version.major, .minor = version.minor};
}

Task<> QemuControl::start(VmPlan plan) {
  if (plan.state) {
    co_await offer_state_file(open_file(*plan.state, O_RDONLY));
    co_await migrate(kQmpLoad);
    co_await qmp_.execute(command("cont"));
  }
}

Task<> QemuControl::save_golden(Path folder) {
  co_await offer_state_file(open_file(folder / kStateFile, O_WRONLY | O_CREAT | O_EXCL));
  co_await save_state();
}

std::unique_ptr<VmmSnapshot> QemuControl::begin_snapshot(const api::SnapshotOrder& order) {
  return std::make_unique<QemuSnapshot>(*this, *driver_, jail_folder_, order);
}

Task<> QemuControl::offer_state_file(Fd file) {
  co_await qmp_.execute(kQmpPrepare);
  co_await qmp_.execute(kQmpTakeState, file.get());
}

Task<> QemuControl::save_state() {
  return migrate(kQmpSave);
}

Task<> QemuControl::stop() {
  return qmp_.execute(command("stop"));
}

// QEMU refuses for a moment after it has said that a save is complete, and no event ends that.
Task<> QemuControl::go_on() {
  constexpr Duration kLongestDelay = std::chrono::seconds(1);
  qmp_.forget_events();
  for (Duration delay = std::chrono::microseconds(200);;
       delay = std::min(2 * delay, kLongestDelay)) {
    const bool accepted = co_await qmp_.try_execute(command("cont"));
    if (accepted) {
      co_return;
    }
    co_await sleep_for(delay);
  }
}

Task<> QemuControl::until_stalled() {
  co_await qmp_.next_event("STOP");
}

// The threshold is zero already, so this only looks the node up.
Task<bool> QemuControl::has_layer(std::int64_t number) {
  return qmp_.try_execute(
      command("block-set-write-threshold",
              concat(R"("node-name":")", kLayerNode, number, R"(","write-threshold":0)")));
}

// QEMU reopens a layer for reading alone when the next is laid over it.
Task<> QemuControl::offer_layer(Layer empty) {
  for (const int mode : {O_RDWR, O_RDONLY}) {
    const Fd file = open_file(empty.file, mode);
    co_await qmp_.execute(command("add-fd", concat(R"("fdset-id":)", empty.number)), file.get());
  }
}

Task<> QemuControl::switch_to_layer(std::int64_t number) {
  const std::string file =
      concat(R"(json:{"file":{"driver":"file","locking":"off",)", R"("drop-cache":false,)",
             R"("filename":"/dev/fdset/)", number, R"("}})");
  return qmp_.execute(
      command("blockdev-snapshot-sync",
              concat(R"("device":")", kDiskDrive, R"(","mode":"existing","format":"qcow2",)",
                     R"("snapshot-node-name":")", kLayerNode, number, R"(","snapshot-file":)",
                     encode(file))));
}

Task<> QemuControl::merge_layers() {
  qmp_.forget_events();
  co_await qmp_.execute(
      command("block-stream", concat(R"("device":")", kDiskDrive, R"(","base-node":")", kLayerNode,
                                     R"(0","backing-file":"base")")));

  const QmpEventData end = co_await qmp_.next_event("BLOCK_JOB_COMPLETED");
  if (end.error) {
    throw Error(Code::kInternal, concat("cannot merge the disk's layers: ", quote(*end.error)));
  }
}

Task<> QemuControl::migrate(const char* order) {
  qmp_.forget_events();
  co_await qmp_.execute(order);

  for (QmpEventData progress; progress.status != "completed";) {
    progress = co_await qmp_.next_event("MIGRATION");
    if (progress.status == "failed") {
      co_await report_failure();
    }
  }
}

// A QEMU that cannot load a state exits, and its last output says why. One that fails in the last
// write of a save notes no reason.
Task<> QemuControl::report_failure() {
  co_await qmp_.execute(command("query-migrate"));
  const std::string& reason = qmp_.last_complaint();
  throw Error(Code::kInternal,
              concat("QEMU could not move the machine's state: ",
                     reason.empty() ? "it gives no reason, as happens when the disk is full"
                                    : quote(reason)));
}

}  // namespace cloche::microvm
