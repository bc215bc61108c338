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
  std::string command_line;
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

// A connection to a VMM process, which takes one at a time. It may be that of an earlier node.
class VmmControl {
 public:
  VmmControl() = default;
  VmmControl(const VmmControl&) = delete;
  VmmControl& operator=(const VmmControl&) = delete;
  virtual ~VmmControl() = default;

  // Waits until the process takes commands. All the rest come after this.
  virtual Task<> connect() = 0;

  [[nodiscard]] virtual pid_t pid() const = 0;
  [[nodiscard]] virtual VmmVersion version() const = 0;

  // The state is that of the CPUs and devices, without the memory. Loading sets the guest running,
  // and saving leaves it stopped.
  virtual Task<> load_state(Fd file) = 0;

  // Saving has two steps, since the first needs no stopped guest.
  virtual Task<> offer_state_file(Fd file) = 0;
  virtual Task<> save_state() = 0;

  virtual Task<> stop() = 0;
  virtual Task<> go_on() = 0;

  // For the next time that it stops by itself, as when the host's disk is full.
  virtual Task<> until_stalled() = 0;

  virtual Task<bool> has_layer(std::int64_t number) = 0;

  // In two steps, so that the second is short. After it, the layer below never changes again.
  virtual Task<> offer_layer(Layer empty) = 0;
  virtual Task<> switch_to_layer(std::int64_t number) = 0;

  // Copies all overlays into the last, while the guest runs.
  virtual Task<> merge_layers() = 0;
};

// How to start one VMM process.
struct Launch {
  jail::Order order;
  std::optional<api::Channel> vsock;  // With Hardware::vsock. The backend adds the key.
};

// `folder` is always a jail's.
class VmmDriver {
 public:
  VmmDriver() = default;
  VmmDriver(const VmmDriver&) = delete;
  VmmDriver& operator=(const VmmDriver&) = delete;
  virtual ~VmmDriver() = default;

  // Changes whenever its old snapshots may no longer load.
  [[nodiscard]] virtual std::string identity() const = 0;

  // An empty overlay in the cache, to be copied.
  [[nodiscard]] virtual Task<Path> blank_layer(std::int64_t megabytes) const = 0;

  // Makes its sockets. Runs on a worker thread.
  [[nodiscard]] virtual Launch prepare(const VmPlan& plan, const Path& folder) const = 0;

  [[nodiscard]] virtual std::unique_ptr<VmmControl> control(const Path& folder) const = 0;

  // Reaches this guest alone, so it can carry the hello.
  [[nodiscard]] virtual api::Channel private_channel(const Path& folder) const = 0;
};

}  // namespace cloche::microvm
