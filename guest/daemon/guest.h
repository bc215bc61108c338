// What booting leaves for the daemon to work with. Booting differs by backend; nothing after it
// does.
#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <ctime>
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
  Fd boot_id;  // Not in a container, which cannot cover the kernel's.
  Fd certificates;
};

struct Guest {
  // Whether the clock, the entropy pool and the host name are ours to set.
  bool own_kernel = false;
  bool under_gvisor = false;

  // Streams come from any of these.
  Fd listener;        // A Unix socket.
  Fd vsock_listener;  // Only in a VM that has both that device and a serial port.
  Fd arrivals;        // PID 1 passes the streams of the link through this, if there is one.

  // The link: a VM's port, a container's stdin and stdout, or connections that replace each other.
  Fd serial_port;
  Fd serial_output;
  Fd link_listener;

  Fd outlet;    // Workloads' connections to the outside arrive here.
  Fd resolver;  // Only if the kernel can redirect them.

  IdentityFiles identity;
  Fd random_device;  // Only in a VM.
  Fd null_device;    // Opened before a workload can replace it.

  Fd layer;  // The writable one, as a folder that leads nowhere else.

  // A container cannot see its layer, and works it out from these. See libs/layers/baseline.h.
  Fd image_index;
  timespec unchanged_before{};

  Fd oom_counter;                    // A file with the line "oom_kill N".
  Fd workload_cgroup;                // Its cgroup.procs, in a VM.
  Fd workload_freezer;               // And its cgroup.freeze.
  std::optional<rlim_t> data_limit;  // Bytes for each process, where no cgroup limits memory.
  bool limits_tasks = true;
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

struct ContainerOptions {
  bool needs_gvisor = false;
  bool writes_to_host = false;
  std::optional<rlim_t> data_limit;
};

// As PID 1 of a container whose image has the files of libs/layers/injection.h.
Guest boot_container(const ContainerOptions& options);

}  // namespace cloche::guest
