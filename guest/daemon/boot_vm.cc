// Booting on a kernel of our own: drivers, disks, the root, and the ways to the host.
#include <fcntl.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <termios.h>
#include <unistd.h>

// This one must follow sys/socket.h.
#include <linux/vm_sockets.h>

#include <algorithm>

#include "cloche/error.h"
#include "guest/daemon/devices.h"
#include "guest/daemon/egress/outlet.h"
#include "guest/daemon/guest.h"
#include "guest/daemon/root.h"
#include "libs/frames/frames.h"

namespace cloche::guest {
namespace {

namespace fs = std::filesystem;

constexpr unsigned long kInert = MS_NOSUID | MS_NODEV | MS_NOEXEC;

// Memory that the workload cannot take from the kernel and the daemon.
constexpr std::int64_t kReservedBytes = std::int64_t{24} << 20;

// With less, a fork bomb fills the memory with the kernel's own structures, and everything crawls.
constexpr std::int64_t kBytesPerTask = std::int64_t{400} << 10;

Fd listen_on_vsock() {
  const sockaddr_vm address{
      .svm_family = AF_VSOCK, .svm_port = kGuestVsockPort, .svm_cid = VMADDR_CID_ANY};
  Fd socket(
      check(::socket(AF_VSOCK, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "make a socket"));
  check(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
        "bind a socket");
  check(::listen(socket.get(), SOMAXCONN), "listen");
  return socket;
}

bool has_virtio_device(std::string_view id) {
  const fs::directory_iterator devices("/sys/bus/virtio/devices");
  return std::any_of(begin(devices), end(devices), [id](const fs::directory_entry& device) {
    return read_file(device.path() / "device").starts_with(id);
  });
}

// A VMM without a serial port has a vsock that only its own node can dial.
void open_ways_to_host(Guest& guest) {
  constexpr std::string_view kConsole = "0x0003";
  constexpr std::string_view kVsock = "0x0013";
  if (!has_virtio_device(kConsole)) {
    guest.link_listener = listen_on_vsock();
    return;
  }

  guest.serial_port = open_serial_port();
  if (has_virtio_device(kVsock)) {
    guest.vsock_listener = listen_on_vsock();
  }
}

void enter_vm_root(Guest& guest) {
  mount_at("/image", "/dev/vda", "erofs", MS_RDONLY);
  mount_at("/disk", "/dev/vdb", "ext4", MS_NOATIME, kDiskOptions);
  guest.layer = mount_overlay("redirect_dir=on");
  mount_at("/root/dev", "/dev", nullptr, MS_MOVE);

  // An initramfs cannot be pivoted away from.
  check(::chdir("/root"), "enter the new root");
  mount_at("/", ".", nullptr, MS_MOVE);
  check(::chroot("."), "switch to the new root");
  check(::chdir("/"), "enter the new root");
}

void mount_kernel_file_systems() {
  mount_at("/proc", "proc", "proc", kInert);
  mount_at("/sys", "sysfs", "sysfs", kInert);
  mount_at("/sys/fs/cgroup", "cgroup2", "cgroup2", kInert, "favordynmods");
  mount_at("/dev/pts", "devpts", "devpts", MS_NOSUID | MS_NOEXEC, "gid=5,mode=620,ptmxmode=666");

  fs::create_symlink("/proc/self/fd", "/dev/fd");
  fs::create_symlink("/proc/self/fd/0", "/dev/stdin");
  fs::create_symlink("/proc/self/fd/1", "/dev/stdout");
  fs::create_symlink("/proc/self/fd/2", "/dev/stderr");
}

void raise_loopback() {
  const Fd socket(check(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket"));
  ifreq request{.ifr_ifrn = {.ifrn_name = "lo"},
                .ifr_ifru = {.ifru_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING}};
  check(::ioctl(socket.get(), SIOCSIFFLAGS, &request), "bring up the loopback interface");
}

// Root is exempt from resource limits here, so it takes a cgroup to keep the daemon alive.
void fence_workload(Guest& guest, std::int64_t free_bytes) {
  const Path cgroup = "/sys/fs/cgroup/workload";
  const std::int64_t usable_bytes = free_bytes - kReservedBytes;
  write_setting("/sys/fs/cgroup/cgroup.subtree_control", "+memory +pids");
  fs::create_directory(cgroup);
  write_setting(cgroup / "pids.max",
                concat(std::min<rlim_t>(kMaxWorkloadTasks, usable_bytes / kBytesPerTask)));
  write_setting(cgroup / "memory.max", concat(usable_bytes));
  write_setting("/proc/sys/kernel/threads-max", concat(4 * kMaxWorkloadTasks));
  write_setting("/proc/self/oom_score_adj", "-1000");

  // Each command is a session, so this gives each an equal share, however many processes it has.
  write_setting("/proc/sys/kernel/sched_autogroup_enabled", "1");

  // As on the other backends, what counts is memory that is used, not memory that is reserved.
  write_setting("/proc/sys/vm/overcommit_memory", "1");

  // The host never hears of free pages on a CPU's own list, which would otherwise hold 50 MiB.
  write_setting("/proc/sys/vm/percpu_pagelist_high_fraction", "256");

  guest.workload_cgroup = open_file(cgroup / "cgroup.procs", O_WRONLY);
  guest.workload_freezer = open_file(cgroup / "cgroup.freeze", O_WRONLY);
  guest.oom_counter = open_file(cgroup / "memory.events", O_RDONLY);
}

// The kernel's own are too low for build tools.
void raise_limits() {
  constexpr rlimit kOpenFiles{.rlim_cur = 65536, .rlim_max = 1048576};
  constexpr rlimit kUnlimited{.rlim_cur = RLIM_INFINITY, .rlim_max = RLIM_INFINITY};
  check(::setrlimit(RLIMIT_NOFILE, &kOpenFiles), "raise the limit on open files");
  check(::setrlimit(RLIMIT_NPROC, &kUnlimited), "raise the limit on processes");
}

}  // namespace

Guest boot_vm() {
  Guest guest{.own_kernel = true};

  bring_up_devices();
  guest.random_device = open_file("/dev/urandom", O_WRONLY);

  struct sysinfo memory{};
  ::sysinfo(&memory);
  const auto free_bytes = static_cast<std::int64_t>(memory.freeram * memory.mem_unit);

  enter_vm_root(guest);
  mount_kernel_file_systems();
  furnish_root(guest, free_bytes / 2);
  raise_loopback();
  open_outlet(guest);
  raise_limits();
  fence_workload(guest, free_bytes);
  open_ways_to_host(guest);
  return guest;
}

void power_off(std::string_view last_words) {
  write_blocking(STDOUT_FILENO, concat(last_words, "\n"));
  ::tcdrain(STDOUT_FILENO);
  ::reboot(RB_AUTOBOOT);
}

}  // namespace cloche::guest
