// In E2B's calls for files, the user only owns what is made. The rights are root's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugins/transports/e2b/accounts.h"

namespace cloche::e2b {

// How to make something so that the user comes to own it.
struct Making {
  std::string user;                // Who is to make it: the owner, if that has the rights.
  std::vector<std::string> paths;  // What will not exist or be the owner's until then.
};

// For one request, since it looks the user up only once. It borrows the box.
class Owner {
 public:
  Owner(const Box& box, std::string user) : box_(&box), user_(std::move(user)) {}

  // For a file that is to be written, with the folders that it lacks.
  Task<Making> plan_file(std::string path);

  // For a folder, and those above it, as far as they are missing.
  Task<Making> plan_folder(std::string path);

  // Once it is made.
  [[nodiscard]] Task<> take(Making making) const;

 private:
  Task<bool> owns(std::int64_t uid);

  const Box* box_;
  std::string user_;
  std::optional<std::vector<Identity>> users_;
};

// It follows links.
Task<std::optional<api::FileInfo>> find_file(const Box& box, std::string path);

}  // namespace cloche::e2b
