// What booting leaves for the daemon to work with. Booting differs by backend; nothing after it
// does.
#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <optional>
#include <span>

#include "cloche/fd.h"

namespace cloche::guest {

// The most processes and threads that a workload can have.
inline constexpr rlim_t kMaxWorkloadTasks = 1024;

// Files that say who the guest is. They are in memory, where a hello rewrites them cheaply.
struct IdentityFiles {
  Fd hostname;
  Fd hosts;

  Fd machine_id;
  Fd boot_id;
  Fd certificates;
};

struct Guest {
  // Whether the clock, the entropy pool and the host name are ours to set.
  bool own_kernel = false;

  Fd listener;        // A Unix socket.
  Fd vsock_listener;  // Only in a VM that has the device.
  Fd serial_port;     // Only in a VM. Its streams are passed on to `listener`.

  Fd outlet;    // Workloads' connections to the outside arrive here.
  Fd resolver;  // Only if the kernel can redirect them.

  IdentityFiles identity;
  Fd random_device;  // Only in a VM.
  Fd null_device;    // Opened before a workload can replace it.

  Fd layer;  // The writable one, as a folder that leads nowhere else.

  Fd oom_counter;                    // A file with the line "oom_kill N".
  Fd workload_cgroup;                // Its cgroup.procs, in a VM.
  Fd workload_freezer;               // And its cgroup.freeze.
  std::optional<rlim_t> data_limit;  // Bytes for each process, where no cgroup limits memory.
};

// As the kernel's first process, in an initramfs with /modules. The image is the first disk and
// the writable layer the second.
Guest boot_vm();

// Ends a VM with one line on its console, where a panic would bury it.
void power_off(std::string_view last_words);

// As PID 1 of new namespaces, with the image at /image and the writable layer at /disk. What is
// at /mounts/N goes to the Nth of `mount_targets`.
// Descriptors: 3 the listener, 4 a seccomp program, 5 the OOM counter, 6 a packed layer or nothing.
Guest boot_namespace(std::int64_t shm_bytes, std::optional<rlim_t> data_limit,
                     std::span<char*> mount_targets);

// Connects to a VM's `listener`.
Fd dial_daemon();

}  // namespace cloche::guest
