#include "guest/daemon/confinement.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "cloche/error.h"

namespace cloche::guest {
namespace {

// What root needs to install packages and to be other users. Without CAP_SYS_PTRACE, nobody can
// trace the daemon or open its descriptors.
constexpr std::array kKeptCapabilities{
    CAP_CHOWN,  CAP_DAC_OVERRIDE, CAP_FOWNER,           CAP_FSETID,     CAP_KILL,   CAP_SETGID,
    CAP_SETUID, CAP_SETPCAP,      CAP_NET_BIND_SERVICE, CAP_SYS_CHROOT, CAP_SETFCAP};

void drop_capabilities(bool shares_folders) {
  std::uint64_t kept = 0;
  for (const unsigned capability : kKeptCapabilities) {
    // On a shared file, capabilities would count on the host.
    if (capability != CAP_SETFCAP || !shares_folders) {
      kept |= std::uint64_t{1} << capability;
    }
  }

  for (unsigned capability = 0; ::prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    if ((kept >> capability & 1U) == 0) {
      check(::prctl(PR_CAPBSET_DROP, capability), "drop capability ", capability);
    }
  }

  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  const auto low_word = static_cast<std::uint32_t>(kept);
  std::array<__user_cap_data_struct, 2> sets{{{.effective = low_word, .permitted = low_word}}};
  check(::syscall(SYS_capset, &header, sets.data()), "drop capabilities");
}

void install_seccomp(const Fd& source) {
  const std::string bytes = read_to_end(source.get());
  std::vector<sock_filter> filter(bytes.size() / sizeof(sock_filter));
  std::memcpy(filter.data(), bytes.data(), filter.size() * sizeof(sock_filter));

  const sock_fprog program{.len = static_cast<std::uint16_t>(filter.size()),
                           .filter = filter.data()};
  check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
  check(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "install the seccomp filter");
}

}  // namespace

void confine_self(const Fd& filter, bool shares_folders) {
  drop_capabilities(shares_folders);
  install_seccomp(filter);
}

}  // namespace cloche::guest
