// The seam between the microvm backend and a VMM. A driver knows its VMM's command line, control
// protocol and snapshot files. Jails, images, kernels, hellos and manifests are the backend's.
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

struct VmPlan {
  Hardware hardware;

  // One of these two.
  std::optional<Boot> boot;
  std::optional<Path> golden;

  // Without an image, the machine has no disks and no channels, and is good for a probe alone.
  std::optional<Path> image;
  std::optional<Path> blank_disk;  // With `boot`.
  std::optional<Path> golden_out;  // With `boot`: memory and disk live here, for save().
  std::vector<Path> drives;        // Read-only, and at most kSpareDrives.
};

// One VMM process.
class Vmm {
 public:
  Vmm() = default;
  Vmm(const Vmm&) = delete;
  Vmm& operator=(const Vmm&) = delete;
  virtual ~Vmm() = default;

  // Makes its files and sockets in the jail's folder. Runs on a worker thread.
  virtual jail::Order prepare(const Path& folder) = 0;

  // Waits until the process takes commands. A guest that boots is then on its way.
  virtual Task<> connect() = 0;

  // Loads `golden` and sets it running.
  virtual Task<> restore() = 0;

  // Stops the guest and completes the files in `golden_out`.
  virtual Task<> save() = 0;

  // Reaches this guest alone, so it can carry the hello.
  [[nodiscard]] virtual api::Channel private_channel() const = 0;

  // With Hardware::vsock. The backend adds the key.
  [[nodiscard]] virtual api::Channel vsock_channel() const = 0;
};

class VmmDriver {
 public:
  VmmDriver() = default;
  VmmDriver(const VmmDriver&) = delete;
  VmmDriver& operator=(const VmmDriver&) = delete;
  virtual ~VmmDriver() = default;

  // Changes whenever its old snapshots may no longer load.
  [[nodiscard]] virtual std::string identity() const = 0;

  [[nodiscard]] virtual std::unique_ptr<Vmm> make(VmPlan plan) const = 0;
};

}  // namespace cloche::microvm
