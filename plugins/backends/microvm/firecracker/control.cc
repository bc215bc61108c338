#include "plugins/backends/microvm/firecracker/control.h"

#include <unistd.h>

#include "cloche/sockets.h"
#include "libs/net/local_http.h"
#include "plugins/backends/microvm/firecracker/api.schema.h"
#include "plugins/backends/microvm/firecracker/board.h"
#include "plugins/backends/microvm/firecracker/saved_files.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/vm_files.h"
#include "plugins/backends/microvm/vmm_jail.h"

namespace cloche::microvm::firecracker {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFaultBytes = 500;
constexpr Duration kFirstDelay = std::chrono::microseconds(200);
constexpr Duration kLongestDelay = std::chrono::milliseconds(20);

class Control : public VmmControl {
 public:
  explicit Control(Path folder) : folder_(std::move(folder)) {}

  // Nothing tells when a socket that has been made begins to listen.
  Task<> connect() override {
    co_await claim_socket(kApiSocket);
    for (Duration delay = kFirstDelay; !api_; delay = std::min(2 * delay, kLongestDelay)) {
      if (!try_to_dial()) {
        co_await sleep_for(delay);
      }
    }
    const std::string info = co_await ask("GET", "/", "");
    version_ = parse_version(decode<InstanceInfo>(info).vmm_version);
  }

  [[nodiscard]] VmmVersion version() const override { return version_; }

  Task<> start(VmPlan plan) override {
    if (plan.state) {
      const SnapshotLoad order{.snapshot_path = path_in_jail(kStateFile),
                               .mem_backend = {.backend_path = path_in_jail(kMemoryFile)}};
      co_await ask("PUT", "/snapshot/load", encode(order));
      co_await announce_drives(plan);
    }
    co_await claim_socket(kVsockSocket);
  }

  Task<> stop() override { return discard(ask("PATCH", "/vm", R"({"state":"Paused"})")); }

  // After any resume, Firecracker 1.16 holds back vsock until the guest has acknowledged a reset,
  // which only a save sends. One that has nowhere to write sends it too, and does nothing else.
  Task<> go_on() override {
    if (!std::exchange(has_saved_, false)) {
      const std::string info = co_await ask("GET", "/", "");
      if (decode<InstanceInfo>(info).state != "Paused") {
        co_return;
      }
      const SnapshotCreate nowhere{.snapshot_path = "/", .mem_file_path = "/"};
      co_await quietly(discard(ask("PUT", "/snapshot/create", encode(nowhere))));
    }
    co_await ask("PATCH", "/vm", R"({"state":"Resumed"})");
  }

  // It never stops by itself. With a full disk, its guest's writes fail.
  Task<> until_stalled() override { return until_stopped(); }

  Task<> save_golden(Path folder) override {
    co_await stop();
    co_await save_changes();

    const auto collect = [&] {
      const std::uintmax_t memory_bytes = fs::file_size(folder / kMemoryFile);
      fs::remove(folder / kMemoryFile);
      copy_saved(folder_, folder, memory_bytes);
    };
    co_await blocking(collect);
  }

  std::unique_ptr<VmmSnapshot> begin_snapshot(const api::SnapshotOrder& order) override;

  [[nodiscard]] const Path& folder() const { return folder_; }

  // It writes only the pages that are dirty since its start or its last save, into the memory file
  // that is there.
  Task<> save_changes() {
    const SnapshotCreate order{.snapshot_path = own_path(kStateFile),
                               .mem_file_path = own_path(kMemoryFile)};
    co_await ask("PUT", "/snapshot/create", encode(order));
    has_saved_ = true;
  }

 private:
  // Moves a socket out of the VMM's reach. That is before any workload has run.
  Task<> claim_socket(const char* name) const {
    const Path claimed = folder_ / name;
    const Path made = folder_ / kOwnFolder / name;
    for (Duration delay = kFirstDelay; !fs::exists(fs::symlink_status(claimed));
         delay = std::min(2 * delay, kLongestDelay)) {
      if (::rename(made.c_str(), claimed.c_str()) < 0) {
        require_jail();
        co_await sleep_for(delay);
      }
    }
    if (!fs::is_socket(fs::symlink_status(claimed))) {
      throw Error(Code::kInternal, concat("Firecracker's ", name, " is no socket"));
    }
  }

  bool try_to_dial() {
    try {
      api_.emplace(connect_unix(folder_ / kApiSocket));
      return true;
    } catch (const Error&) {
      require_jail();
      return false;
    }
  }

  void require_jail() const {
    if (!fs::exists(folder_)) {
      throw Error(Code::kSandboxLost, "Firecracker has gone");
    }
  }

  // The guest remembers them as empty.
  Task<> announce_drives(const VmPlan& plan) {
    const std::vector<Slot> slots = slots_of(plan);
    for (const Slot& slot : std::span(slots).subspan(kFirstSpareDrive)) {
      const DriveChange change{.drive_id = slot.name, .path_on_host = path_in_jail(slot.name)};
      if (slot.file) {
        co_await ask("PATCH", "/drives/" + slot.name, encode(change));
      }
    }
  }

  Task<std::string> ask(const char* verb, std::string target, std::string body) {
    net::Answer answer;
    try {
      answer = co_await api_.value().ask(verb, target, std::move(body));
    } catch (const Error& error) {
      throw error.code() == Code::kUnreachable ? Error(Code::kSandboxLost, "Firecracker has gone")
                                               : error;
    }

    if (!answer.is_success()) {
      const std::string fault = decode<Fault>(answer.body).fault_message;
      const bool is_full = fault.find("No space left") != std::string::npos;
      throw Error(
          is_full ? Code::kNoCapacity : Code::kInternal,
          concat("Firecracker refuses ", target, ": ", printable(fault.substr(0, kMaxFaultBytes))));
    }
    co_return std::move(answer.body);
  }

  Path folder_;
  std::optional<net::LocalHttp> api_;
  VmmVersion version_;
  bool has_saved_ = false;  // Since it was stopped.
};

// Its disk is one raw file, which has to be copied while nothing writes to it.
class Snapshot : public VmmSnapshot {
 public:
  Snapshot(Control& control, Path folder) : control_(&control), folder_(std::move(folder)) {}

  Task<> prepare() override { co_return; }

  // Firecracker syncs that file while the guest is stopped, so this does it first.
  void copy_ahead() override {
    const Path& jail = control_->folder();
    const Path changing = jail / kOwnFolder / kMemoryFile;
    memory_bytes_ = fs::file_size(jail / kMemoryFile);
    if (!fs::exists(fs::symlink_status(changing))) {
      const Path draft = jail / "memory.draft";
      fs::remove(draft);
      copy_sparse(jail / kMemoryFile, draft);
      sync_file(draft);
      fs::rename(draft, changing);
    }
  }

  Task<> save_disk() override {
    return blocking([this] { add_layer(folder_, layers_in(control_->folder()).at(0).file, 0); });
  }

  // Saving the state is what finishes the writes that the guest has begun.
  Task<> save_machine() override {
    co_await control_->save_changes();
    co_await save_disk();
  }

  void finish() override {
    if (memory_bytes_) {
      copy_saved(control_->folder(), folder_, *memory_bytes_);
    }
  }

 private:
  Control* control_;
  Path folder_;
  std::optional<std::uintmax_t> memory_bytes_;
};

std::unique_ptr<VmmSnapshot> Control::begin_snapshot(const api::SnapshotOrder& order) {
  return std::make_unique<Snapshot>(*this, order.folder);
}

}  // namespace

std::unique_ptr<VmmControl> make_control(Path jail_folder) {
  return std::make_unique<Control>(std::move(jail_folder));
}

}  // namespace cloche::microvm::firecracker
