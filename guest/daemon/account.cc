#include "guest/daemon/account.h"

#include <grp.h>
#include <pwd.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <utility>

#include "cloche/error.h"
#include "cloche/files.h"

namespace cloche::guest {
namespace {

// A static program has no name service, but libc can still parse the files.
template <class Entry, class Visit>
void for_each_entry(const char* path, Entry* (*read_entry)(FILE*), Visit visit) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path, "re"), std::fclose);
  while (const Entry* entry = file ? read_entry(file.get()) : nullptr) {
    visit(*entry);
  }
}

std::optional<std::uint32_t> parse_id(std::string_view text) {
  const auto number = parse_integer(text);
  if (!number || *number < 0 || std::cmp_greater_equal(*number, UINT32_MAX)) {
    return std::nullopt;
  }
  return *number;
}

Account find_user(std::string_view user) {
  const std::optional<uid_t> uid = parse_id(user);
  std::optional<Account> found;
  for_each_entry("/etc/passwd", ::fgetpwent, [&](const passwd& entry) {
    if (!found && (uid == entry.pw_uid || user == entry.pw_name)) {
      found = {
          .uid = entry.pw_uid, .gid = entry.pw_gid, .name = entry.pw_name, .home = entry.pw_dir};
    }
  });

  if (found) {
    return *found;
  }
  if (uid) {
    // Images that name such a user open their folders to the group that engines give it.
    return {.uid = *uid, .gid = 0, .name = std::string(user), .home = "/"};
  }
  throw Error(Code::kInvalidArgument,
              concat("the sandbox has no user ", quote(user), " in /etc/passwd"));
}

void add_groups(Account& account, std::string_view chosen) {
  std::optional<gid_t> gid = chosen.empty() ? account.gid : parse_id(chosen);
  for_each_entry("/etc/group", ::fgetgrent, [&](const group& entry) {
    if (chosen == entry.gr_name) {
      gid = entry.gr_gid;
    }
    for (char* const* member = entry.gr_mem; *member != nullptr; ++member) {
      if (account.name == *member) {
        account.groups.push_back(entry.gr_gid);
      }
    }
  });

  if (!gid) {
    throw Error(Code::kInvalidArgument,
                concat("the sandbox has no group ", quote(chosen), " in /etc/group"));
  }
  account.gid = *gid;
}

void require_mapped(std::int64_t id, const char* map_file) {
  const std::string map = read_file(map_file);
  std::int64_t count = 0;
  for (const std::string_view line : split(map, "\n")) {
    count += parse_integer(split(line, " ").back()).value_or(0);
  }

  if (id >= count && count == 1) {
    throw Error(Code::kUnsupported,
                "this sandbox has only the user root, because its node has neither root nor "
                "subuids; see `cloche doctor`");
  }
  if (id >= count) {
    throw Error(Code::kInvalidArgument,
                concat("the sandbox's user and group ids end at ", count - 1));
  }
}

}  // namespace

Account find_account(std::string_view user) {
  if (user.empty() || user == "root") {
    return {};
  }

  const std::size_t colon = user.find(':');
  Account account = find_user(user.substr(0, colon));
  add_groups(account, colon == std::string_view::npos ? "" : user.substr(colon + 1));
  require_mapped(account.uid, "/proc/self/uid_map");
  require_mapped(account.gid, "/proc/self/gid_map");
  return account;
}

}  // namespace cloche::guest
