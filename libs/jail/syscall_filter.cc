#include "libs/jail/syscall_filter.h"

#include <linux/netlink.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "cloche/error.h"
#include "cloche/fd.h"

namespace cloche::jail {
namespace {

// Anything that is in no list fails with ENOSYS, as on an older kernel, and programs fall back.
// That covers calls newer than this file, io_uring, and clone3, whose flags a filter cannot see.
constexpr std::array kAllowed{
    // Files
    "access chdir chown chroot close close_range copy_file_range dup dup2 dup3 faccessat "
    "faccessat2 fadvise64 fallocate fchdir fchown fchownat fcntl fdatasync flock fstat fstatfs "
    "fsync ftruncate futimesat getcwd getdents getdents64 ioctl lchown link linkat lseek lstat "
    "mkdir mkdirat newfstatat "
    "pipe pipe2 pread64 preadv preadv2 pwrite64 pwritev pwritev2 read readahead readlink "
    "readlinkat readv rename renameat renameat2 rmdir sendfile splice stat statfs statx symlink "
    "symlinkat sync sync_file_range syncfs tee truncate umask unlink unlinkat utime utimensat "
    "utimes write writev",
    // Extended attributes
    "fgetxattr flistxattr fremovexattr fsetxattr getxattr lgetxattr listxattr llistxattr "
    "lremovexattr lsetxattr removexattr setxattr",
    // Waiting
    "epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 "
    "futex futex_waitv inotify_add_watch inotify_init inotify_init1 inotify_rm_watch poll ppoll "
    "pselect6 select",
    // Memory
    "brk get_mempolicy madvise mbind membarrier memfd_create mincore mlock mlock2 mlockall mmap "
    "mprotect mremap msync munlock munlockall munmap pkey_alloc pkey_free pkey_mprotect "
    "set_mempolicy",
    // Processes
    "arch_prctl execve execveat exit exit_group fork get_robust_list getpgid getpgrp getpid "
    "getppid getrlimit getrusage getsid gettid personality pidfd_open prctl prlimit64 rseq "
    "set_robust_list set_tid_address setpgid setrlimit setsid vfork wait4 waitid",
    // Debugging one's own processes, and confining oneself further
    "landlock_add_rule landlock_create_ruleset landlock_restrict_self process_vm_readv "
    "process_vm_writev ptrace seccomp",
    // Scheduling
    "getcpu getpriority ioprio_get ioprio_set sched_get_priority_max sched_get_priority_min "
    "sched_getaffinity sched_getattr sched_getparam sched_getscheduler sched_rr_get_interval "
    "sched_setaffinity sched_setattr sched_setparam sched_setscheduler sched_yield setpriority",
    // Users
    "capget capset getegid geteuid getgid getgroups getresgid getresuid getuid setfsgid setfsuid "
    "setgid setgroups setregid setresgid setresuid setreuid setuid",
    // Signals
    "kill pause pidfd_send_signal restart_syscall rt_sigaction rt_sigpending rt_sigprocmask "
    "rt_sigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo sigaltstack "
    "signalfd signalfd4 tgkill tkill",
    // Time
    "alarm clock_getres clock_gettime clock_nanosleep getitimer gettimeofday nanosleep setitimer "
    "time timer_create timer_delete timer_getoverrun timer_gettime timer_settime timerfd_create "
    "timerfd_gettime timerfd_settime times",
    // Sockets that exist
    "accept accept4 bind connect getpeername getsockname getsockopt listen recvfrom recvmmsg "
    "recvmsg sendmmsg sendmsg sendto setsockopt shutdown",
    // System V and POSIX IPC
    "mq_getsetattr mq_notify mq_open mq_timedreceive mq_timedsend mq_unlink msgctl msgget msgrcv "
    "msgsnd semctl semget semop semtimedop shmat shmctl shmdt shmget",
    // The machine
    "getrandom sysinfo uname",
};

// The calls that give a file its mode, and which argument that is.
constexpr std::array<std::pair<const char*, unsigned>, 9> kModeSetters{{{"chmod", 1},
                                                                        {"creat", 1},
                                                                        {"fchmod", 1},
                                                                        {"fchmodat", 2},
                                                                        {"fchmodat2", 2},
                                                                        {"mknod", 1},
                                                                        {"mknodat", 2},
                                                                        {"open", 2},
                                                                        {"openat", 3}}};

// These fail with EPERM, which tells a person more than ENOSYS would.
constexpr const char* kForbidden =
    "add_key bpf clock_settime finit_module init_module kexec_load keyctl mount perf_event_open "
    "pivot_root reboot request_key setdomainname sethostname setns settimeofday swapoff swapon "
    "syslog umount2 unshare userfaultfd";

constexpr std::array kNamespaceFlags{CLONE_NEWCGROUP, CLONE_NEWIPC,  CLONE_NEWNET, CLONE_NEWNS,
                                     CLONE_NEWPID,    CLONE_NEWUSER, CLONE_NEWUTS};

// vsock is not among them, since it leads out of a network namespace.
constexpr std::array kSocketFamilies{AF_UNIX, AF_INET, AF_INET6};
constexpr std::array kNetlinkProtocols{NETLINK_ROUTE, NETLINK_SOCK_DIAG};

class Filter {
 public:
  Filter() {
    expect(context_ ? 0 : -ENOMEM);
    expect(::seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
  }

  void add(std::uint32_t action, int call, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    expect(::seccomp_rule_add_array(context_.get(), action, call, conditions.size(),
                                    conditions.begin()));
  }

  // A name that this libseccomp does not know is left to the default.
  void add_each(std::uint32_t action, std::string_view names,
                std::initializer_list<scmp_arg_cmp> conditions = {}) {
    for (const std::string_view name : split(names, " ")) {
      if (const int call = ::seccomp_syscall_resolve_name(std::string(name).c_str()); call >= 0) {
        add(action, call, conditions);
      }
    }
  }

  std::string compile() {
    const Fd file = make_memory_file("seccomp", "");
    expect(::seccomp_export_bpf(context_.get(), file.get()));
    ::lseek(file.get(), 0, SEEK_SET);
    return read_to_end(file.get());
  }

 private:
  static void expect(int result) {
    if (result < 0) {
      throw Error::os(-result, "build the seccomp filter");
    }
  }

  std::unique_ptr<void, decltype(&::seccomp_release)> context_{
      ::seccomp_init(SCMP_ACT_ERRNO(ENOSYS)), ::seccomp_release};
};

scmp_arg_cmp equals(unsigned argument, scmp_datum_t value) {
  return {.arg = argument, .op = SCMP_CMP_EQ, .datum_a = value};
}

scmp_arg_cmp flags_are(unsigned argument, scmp_datum_t mask, scmp_datum_t value) {
  return {.arg = argument, .op = SCMP_CMP_MASKED_EQ, .datum_a = mask, .datum_b = value};
}

void allow_clone_without_namespaces(Filter& filter) {
  scmp_datum_t all = 0;
  for (const scmp_datum_t flag : kNamespaceFlags) {
    filter.add(SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), {flags_are(0, flag, flag)});
    all |= flag;
  }
  filter.add(SCMP_ACT_ALLOW, SCMP_SYS(clone), {flags_are(0, all, 0)});
}

void allow_ordinary_sockets(Filter& filter) {
  for (int family = 0; family < AF_MAX; ++family) {
    const bool allowed = std::ranges::find(kSocketFamilies, family) != kSocketFamilies.end();
    if (family != AF_NETLINK) {
      filter.add(allowed ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket),
                 {equals(0, family)});
    }
  }

  // useradd and PAM give up unless they are told that the kernel has no audit protocol.
  for (int protocol = 0; protocol < MAX_LINKS; ++protocol) {
    const bool allowed = std::ranges::count(kNetlinkProtocols, protocol) > 0;
    filter.add(allowed ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(EPROTONOSUPPORT), SCMP_SYS(socket),
               {equals(0, AF_NETLINK), equals(2, protocol)});
  }
  filter.add(SCMP_ACT_ALLOW, SCMP_SYS(socketpair), {equals(0, AF_UNIX)});
}

void allow_any_mode(Filter& filter) {
  for (const auto& [name, argument] : kModeSetters) {
    filter.add_each(SCMP_ACT_ALLOW, name);
  }

  // Its mode is behind a pointer, where no filter can see it.
  filter.add_each(SCMP_ACT_ALLOW, "openat2");
}

void allow_modes_without_set_id(Filter& filter) {
  for (const auto& [name, argument] : kModeSetters) {
    filter.add_each(SCMP_ACT_ALLOW, name, {flags_are(argument, S_ISUID | S_ISGID, 0)});
    for (const scmp_datum_t bit : {S_ISUID, S_ISGID}) {
      filter.add_each(SCMP_ACT_ERRNO(EPERM), name, {flags_are(argument, bit, bit)});
    }
  }
}

std::string compile_filter(void (*allow_modes)(Filter&)) {
  Filter filter;
  for (const char* group : kAllowed) {
    filter.add_each(SCMP_ACT_ALLOW, group);
  }
  filter.add_each(SCMP_ACT_ERRNO(EPERM), kForbidden);
  allow_modes(filter);
  allow_clone_without_namespaces(filter);
  allow_ordinary_sockets(filter);
  return filter.compile();
}

}  // namespace

const std::string& seccomp_program() {
  static const std::string kProgram = compile_filter(allow_any_mode);
  return kProgram;
}

const std::string& seccomp_program_without_set_id() {
  static const std::string kProgram = compile_filter(allow_modes_without_set_id);
  return kProgram;
}

}  // namespace cloche::jail
