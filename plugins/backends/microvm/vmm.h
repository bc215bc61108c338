// The seam between the microvm backend and a VMM. A driver knows its VMM's command line, control
// protocol and formats. Jails, images, kernels, hellos and manifests are the backend's.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cloche/api/common.h"
#include "cloche/files.h"
#include "cloche/task.h"
#include "libs/jail/jailed_backend.h"
#include "plugins/backends/microvm/drives.h"
#include "plugins/backends/microvm/vm.schema.h"

namespace cloche::microvm {

struct Boot {
  Path kernel;
  Path initrd;
  std::string command_line;  // A driver may put words of its own in front.
};

// Its number names it to the VMM. The lowest is a raw file, and the rest are the driver's overlays.
struct Layer {
  std::int64_t number = 0;
  Path file;
};

struct VolumeDrive {
  Path file;
  bool writable = false;
};

struct VmPlan {
  Hardware hardware;

  // One of these two.
  std::optional<Boot> boot;
  std::optional<Path> state;

  // Without an image, the machine has no disks and no channels, and is good for a probe alone.
  std::optional<Path> image;
  std::optional<Path> memory;
  bool writes_memory = false;  // To its file. Otherwise the guest has a copy-on-write mapping.

  std::vector<Layer> layers;         // Lowest first. Only the last is written to.
  std::vector<Path> drives;          // At most kSpareDrives.
  std::vector<VolumeDrive> volumes;  // At most kVolumeDrives.
};

// A VMM's part in one snapshot, step by step. Together they leave the disk in the snapshot's
// folder, and if it is to have them, the memory and the state.
class VmmSnapshot {
 public:
  VmmSnapshot() = default;
  VmmSnapshot(const VmmSnapshot&) = delete;
  VmmSnapshot& operator=(const VmmSnapshot&) = delete;
  virtual ~VmmSnapshot() = default;

  // While the workload runs. The second blocks, is only for memory, and gives no commands.
  virtual Task<> prepare() = 0;
  virtual void copy_ahead() = 0;

  // One of these: while the guest has frozen its disk, or while it is stopped.
  virtual Task<> save_disk() = 0;
  virtual Task<> save_machine() = 0;

  // Once the guest may run again. It blocks.
  virtual void finish() = 0;
};

// A connection to a VMM process, which takes one at a time. It may be that of an earlier node.
class VmmControl {
 public:
  VmmControl() = default;
  VmmControl(const VmmControl&) = delete;
  VmmControl& operator=(const VmmControl&) = delete;
  virtual ~VmmControl() = default;

  // Waits until the process takes commands. All the rest come after this.
  virtual Task<> connect() = 0;

  [[nodiscard]] virtual VmmVersion version() const = 0;

  // Loads the plan's state, if it has one, and leaves the guest running and its channel open.
  virtual Task<> start(VmPlan plan) = 0;

  virtual Task<> stop() = 0;
  virtual Task<> go_on() = 0;

  // For the next time that it stops by itself, as when the host's disk is full.
  virtual Task<> until_stalled() = 0;

  // For a plan with `writes_memory`. It completes that folder, and leaves the guest stopped.
  virtual Task<> save_golden(Path folder) = 0;

  // The result borrows this.
  virtual std::unique_ptr<VmmSnapshot> begin_snapshot(const api::SnapshotOrder& order) = 0;
};

// How to start one VMM process.
struct Launch {
  jail::Order order;
  std::optional<api::Channel> vsock;  // With Hardware::vsock. The backend adds the key.
};

// `folder` is always a jail's. Only control() and private_channel() work without the VMM's program.
class VmmDriver {
 public:
  VmmDriver() = default;
  VmmDriver(const VmmDriver&) = delete;
  VmmDriver& operator=(const VmmDriver&) = delete;
  virtual ~VmmDriver() = default;

  // Why it can start no VM here, with the remedy.
  [[nodiscard]] virtual std::optional<std::string> absence() const = 0;

  // Throws kUnsupported for a program that is there and will not do. It may be slow.
  [[nodiscard]] virtual Task<> check_program() const { co_return; }

  // Changes whenever its old snapshots may no longer load.
  [[nodiscard]] virtual std::string identity() const = 0;
  [[nodiscard]] virtual bool can_load(const VmmVersion& saved, const VmmVersion& own) const = 0;

  // An empty overlay in the cache, to be copied. A VMM that has none gets a copy of the disk.
  [[nodiscard]] virtual Task<std::optional<Path>> blank_layer(std::int64_t megabytes) const = 0;

  // Which of the guest's drives a plan's volume is.
  [[nodiscard]] virtual std::size_t drive_of_volume(std::size_t index, bool writable) const = 0;

  // Makes its sockets. Runs on a worker thread.
  [[nodiscard]] virtual Launch prepare(const VmPlan& plan, const Path& folder) const = 0;

  [[nodiscard]] virtual std::unique_ptr<VmmControl> control(const Path& folder) const = 0;

  // Reaches this guest alone, so it can carry the hello.
  [[nodiscard]] virtual api::Channel private_channel(const Path& folder) const = 0;
};

}  // namespace cloche::microvm
