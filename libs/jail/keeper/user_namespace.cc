#include "libs/jail/keeper/user_namespace.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/securebits.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <optional>

#include "cloche/error.h"
#include "cloche/files.h"
#include "cloche/process.h"
#include "cloche/random.h"
#include "libs/jail/protocol.h"

namespace cloche::jail {
namespace {

// Above the ids that useradd and systemd hand out, and below 2^31, which some programs mishandle.
constexpr uid_t kFirstRangeId = 0x7000'0000;
constexpr uid_t kRanges = 4094;

// While it exists, root goes by another effective uid, and keeps its capabilities.
class BorrowedUid {
 public:
  explicit BorrowedUid(uid_t id) {
    check(::prctl(PR_SET_SECUREBITS, bits_ | SECBIT_NO_SETUID_FIXUP), "keep the capabilities");
    check(::seteuid(id), "take the jail's uid");
  }

  BorrowedUid(const BorrowedUid&) = delete;
  BorrowedUid& operator=(const BorrowedUid&) = delete;

  ~BorrowedUid() {
    if (::seteuid(0) < 0 || ::prctl(PR_SET_SECUREBITS, bits_) < 0) {
      std::abort();
    }
  }

 private:
  int bits_ = ::prctl(PR_GET_SECUREBITS);
};

// A process that does nothing but make a namespace exist until we have a descriptor for it.
class Placeholder {
 public:
  Placeholder() {
    pid_ = static_cast<pid_t>(
        check(::syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0), "make a user namespace"));
    if (pid_ == 0) {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      ::pause();
      ::_exit(0);
    }
  }

  Placeholder(const Placeholder&) = delete;
  Placeholder& operator=(const Placeholder&) = delete;

  ~Placeholder() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  pid_t pid_ = 0;
};

void map_subordinate(const char* program, pid_t member, unsigned own_id,
                     std::int64_t first_subordinate) {
  Process mapper({.argv = {program, concat(member), "0", concat(own_id), "1", "1",
                           concat(first_subordinate), concat(kIdsPerJail - 1)}});
  if (const int status = mapper.wait(); status != 0) {
    throw Error(Code::kInternal, concat(program, " failed with status ", status));
  }
}

}  // namespace

UserNamespace::UserNamespace(const Means& means) : mapping_(means.users) {
  // Some quotas, such as inotify's, are also charged to whoever made the namespace.
  std::optional<BorrowedUid> as_owner;
  if (mapping_ == UserMapping::kRange) {
    lease_range();
    as_owner.emplace(first_id_);
  }
  const Placeholder member;
  as_owner.reset();

  write_maps(means, member.pid());
  namespace_ = open_file(concat("/proc/", member.pid(), "/ns/user"), O_RDONLY);
}

void UserNamespace::enter() const {
  check(::setns(fd(), CLONE_NEWUSER), "enter the user namespace");

  // An ordinary user's groups stay, since one of them may be what opens /dev/kvm.
  if (mapping_ == UserMapping::kRange) {
    check(::setgroups(0, nullptr), "leave the host's groups");
  }
  check(::setresgid(0, 0, 0), "take the jail's group");
  check(::setresuid(0, 0, 0), "become the jail's root");
}

// The kernel keeps several quotas by uid, so jails that shared one could starve each other. An
// abstract socket's name is a lock that all nodes see, and that ends with its holder.
void UserNamespace::lease_range() {
  lease_ = Fd(check(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  const uid_t start = random_number() % kRanges;

  for (uid_t offset = 0; offset < kRanges; ++offset) {
    first_id_ = kFirstRangeId + (start + offset) % kRanges * kIdsPerJail;
    sockaddr_un address{.sun_family = AF_UNIX};
    concat("cloche-uids-", first_id_).copy(&address.sun_path[1], sizeof address.sun_path - 1);
    if (::bind(lease_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) {
      return;
    }
  }
  throw Error(Code::kNoCapacity, concat("all ", kRanges, " uid ranges of this host are in use"));
}

void UserNamespace::write_maps(const Means& means, pid_t member) const {
  const Path process = concat("/proc/", member);
  switch (mapping_) {
    case UserMapping::kRange:
      write_setting(process / "uid_map", concat("0 ", first_id_, " ", kIdsPerJail));
      write_setting(process / "gid_map", concat("0 ", first_id_, " ", kIdsPerJail));
      break;
    case UserMapping::kSubordinate:
      map_subordinate("newuidmap", member, ::geteuid(), means.first_subuid);
      map_subordinate("newgidmap", member, ::getegid(), means.first_subgid);
      break;
    case UserMapping::kSingle:
      write_setting(process / "setgroups", "deny");
      write_setting(process / "uid_map", concat("0 ", ::geteuid(), " 1"));
      write_setting(process / "gid_map", concat("0 ", ::getegid(), " 1"));
      break;
  }
}

}  // namespace cloche::jail
