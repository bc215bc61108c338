// The users of a sandbox. E2B works as `user` unless it is told otherwise, and takes relative paths
// from the home folder.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "libs/base/recent.h"
#include "plugins/transports/e2b/request.h"

namespace cloche::e2b {

struct Account {
  std::string user;
  std::string home;
  std::map<std::string, std::string> env;  // What its commands need besides the sandbox's.

  // Absolute. As for a shell, ~ is the home folder.
  [[nodiscard]] std::string resolve(std::string_view path) const;
};

class Accounts {
 public:
  // Without a name, the usual one. Throws kUnauthenticated for one that the sandbox does not know.
  Task<Account> find(const Box& box, std::string name);

 private:
  static constexpr std::size_t kMaxRemembered = 16384;

  Task<bool> has_users(const Box& box);

  Recent<std::string, bool> has_users_{kMaxRemembered};  // By sandbox.
};

// The account that an RPC names, as the user of its basic authorization.
Task<Account> account_of(const Visit& visit);

// Gives a new sandbox the user `user`, who owns /home/user, as far as it can have them.
Task<> add_usual_user(const Box& box);

// A line of /etc/passwd or /etc/group.
struct Identity {
  std::string name;
  std::int64_t id = 0;
  std::string home;  // Of a user.
};

// None if the file cannot be read.
Task<std::vector<Identity>> read_identities(const Box& box, const char* path);

}  // namespace cloche::e2b
