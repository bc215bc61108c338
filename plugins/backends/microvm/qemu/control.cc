#include "plugins/backends/microvm/qemu/control.h"

#include <fcntl.h>

#include <algorithm>

#include "plugins/backends/microvm/qemu/command.h"
#include "plugins/backends/microvm/qemu/qmp.h"

namespace cloche::microvm {
namespace {

std::string command(std::string_view name, std::string_view arguments = "") {
  return concat(R"({"execute":")", name, R"(","arguments":{)", arguments, "}}");
}

class QemuControl : public VmmControl {
 public:
  explicit QemuControl(Path socket) : qmp_(std::move(socket)) {}

  Task<> connect() override {
    co_await qmp_.connect();
    co_await qmp_.execute(kQmpGreet);
  }

  [[nodiscard]] pid_t pid() const override { return qmp_.peer(); }

  [[nodiscard]] VmmVersion version() const override {
    const QemuVersion& version = qmp_.version();
    return {.name = "QEMU", .major = version.major, .minor = version.minor};
  }

  Task<> load_state(Fd file) override {
    co_await offer_state_file(std::move(file));
    co_await migrate(kQmpLoad);
    co_await qmp_.execute(command("cont"));
  }

  Task<> offer_state_file(Fd file) override {
    co_await qmp_.execute(kQmpPrepare);
    co_await qmp_.execute(kQmpTakeState, file.get());
  }

  Task<> save_state() override { return migrate(kQmpSave); }

  Task<> stop() override { return qmp_.execute(command("stop")); }

  // QEMU refuses for a moment after it has said that a save is complete, and no event ends that.
  Task<> go_on() override {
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

  Task<> until_stalled() override { co_await qmp_.next_event("STOP"); }

  // The threshold is zero already, so this only looks the node up.
  Task<bool> has_layer(std::int64_t number) override {
    return qmp_.try_execute(
        command("block-set-write-threshold",
                concat(R"("node-name":")", kLayerNode, number, R"(","write-threshold":0)")));
  }

  // QEMU reopens a layer for reading alone when the next is laid over it.
  Task<> offer_layer(Layer empty) override {
    for (const int mode : {O_RDWR, O_RDONLY}) {
      const Fd file = open_file(empty.file, mode);
      co_await qmp_.execute(command("add-fd", concat(R"("fdset-id":)", empty.number)), file.get());
    }
  }

  Task<> switch_to_layer(std::int64_t number) override {
    const std::string file =
        concat(R"(json:{"file":{"driver":"file","locking":"off",)", R"("drop-cache":false,)",
               R"("filename":"/dev/fdset/)", number, R"("}})");
    return qmp_.execute(
        command("blockdev-snapshot-sync",
                concat(R"("device":")", kDiskDrive, R"(","mode":"existing","format":"qcow2",)",
                       R"("snapshot-node-name":")", kLayerNode, number, R"(","snapshot-file":)",
                       encode(file))));
  }

  Task<> merge_layers() override {
    qmp_.forget_events();
    co_await qmp_.execute(
        command("block-stream", concat(R"("device":")", kDiskDrive, R"(","base-node":")",
                                       kLayerNode, R"(0","backing-file":"base")")));

    const QmpEventData end = co_await qmp_.next_event("BLOCK_JOB_COMPLETED");
    if (end.error) {
      throw Error(Code::kInternal, concat("cannot merge the disk's layers: ", quote(*end.error)));
    }
  }

 private:
  Task<> migrate(const char* order) {
    qmp_.forget_events();
    co_await qmp_.execute(order);

    for (QmpEventData progress; progress.status != "completed";) {
      progress = co_await qmp_.next_event("MIGRATION");
      if (progress.status == "failed") {
        co_await report_failure();
      }
    }
  }

  // A QEMU that cannot load a state exits, and its last output says why.
  Task<> report_failure() {
    co_await qmp_.execute(command("query-migrate"));
    throw Error(Code::kInternal,
                concat("QEMU could not move the machine's state: ", quote(qmp_.last_complaint())));
  }

  Qmp qmp_;
};

}  // namespace

std::unique_ptr<VmmControl> make_qemu_control(Path qmp_socket) {
  return std::make_unique<QemuControl>(std::move(qmp_socket));
}

}  // namespace cloche::microvm
