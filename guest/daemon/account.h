// Who a command runs as, by the guest's own /etc/passwd and /etc/group.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace cloche::guest {

struct Account {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string name = "root";
  std::string home = "/root";

  [[nodiscard]] bool is_root() const { return uid == 0 && gid == 0; }
};

// `user` is a name or a uid, with an optional ":group". Empty is root. A number needs no entry.
Account find_account(std::string_view user);

}  // namespace cloche::guest
