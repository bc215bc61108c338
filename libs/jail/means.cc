#include "libs/jail/means.h"

#include <pwd.h>
#include <unistd.h>

#include "cloche/error.h"
#include "cloche/program.h"
#include "libs/jail/cgroup_parents.h"
#include "libs/jail/protocol.h"

namespace cloche::jail {
namespace {

// Root of a container with few ids has no range to give away.
bool is_real_root() {
  return ::geteuid() == 0 &&
         read_file("/proc/self/uid_map").find(" 4294967295") != std::string::npos;
}

std::optional<std::int64_t> first_subordinate_id(const char* file) {
  const passwd* user = ::getpwuid(::geteuid());
  const std::string grants = try_read_file(file).value_or("");

  for (const std::string_view line : split(grants, "\n")) {
    const auto fields = split(line, ":");  // OWNER:FIRST:COUNT
    const bool ours = fields.size() == 3 && (parse_integer(fields[0]) == ::geteuid() ||
                                             (user != nullptr && fields[0] == user->pw_name));
    if (ours && parse_integer(fields[2]) >= kIdsPerJail - 1) {
      return parse_integer(fields[1]);
    }
  }
  return std::nullopt;
}

void choose_users(Means& means) {
  const auto subuid = first_subordinate_id("/etc/subuid");
  const auto subgid = first_subordinate_id("/etc/subgid");

  if (is_real_root()) {
    means.users = UserMapping::kRange;
    means.loop_devices = ::access("/dev/loop-control", W_OK) == 0;
  } else if (subuid && subgid) {
    means.users = UserMapping::kSubordinate;
    means.first_subuid = *subuid;
    means.first_subgid = *subgid;
  }
}

}  // namespace

Task<std::optional<std::string>> try_out(Path keeper, Means means,
                                         std::vector<std::string> folders) {
  std::vector<std::string> argv{keeper, encode(means)};
  argv.insert(argv.end(), folders.begin(), folders.end());
  try {
    co_await run_program(argv);
  } catch (const Error& error) {
    co_return error.what();
  }
  co_return std::nullopt;
}

Task<Means> survey_host(Path keeper) {
  const std::optional<Path> bwrap = find_program("bwrap");
  if (!bwrap) {
    throw Error(Code::kUnsupported, "bwrap is not installed; install the package bubblewrap");
  }

  Means means{.bwrap = *bwrap, .users = UserMapping::kSingle};
  choose_users(means);

  const std::vector<std::string> no_folders;
  std::optional<std::string> trouble = co_await try_out(keeper, means, no_folders);
  if (trouble && means.users == UserMapping::kSubordinate) {
    means.users = UserMapping::kSingle;
    trouble = co_await try_out(keeper, means, no_folders);
  }
  if (trouble) {
    throw Error(Code::kUnsupported,
                concat("user namespaces do not work here (", *trouble,
                       "); allow them with sysctl: user.max_user_namespaces above 0, "
                       "kernel.unprivileged_userns_clone=1 on Debian, "
                       "kernel.apparmor_restrict_unprivileged_userns=0 on Ubuntu"));
  }

  means.cgroups =
      find_cgroup_parents(read_file("/proc/self/mountinfo"), read_file("/proc/self/cgroup"));
  co_return means;
}

}  // namespace cloche::jail
