// Files and folders, as E2B describes them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "plugins/transports/e2b/box.h"
#include "plugins/transports/e2b/filesystem.schema.h"

namespace cloche::e2b {

// For one request, since it reads the names of users and groups only once. It borrows the box.
class Entries {
 public:
  explicit Entries(const Box& box) : box_(&box) {}

  Task<EntryInfo> describe(api::FileInfo file);

  // Throws kNotFound.
  Task<EntryInfo> at(std::string path);

 private:
  struct Names {
    const char* file = nullptr;
    std::optional<std::map<std::int64_t, std::string>> by_id;
  };

  Task<std::string> look_up(Names& names, std::int64_t id);
  [[nodiscard]] Task<EntryType> type_behind_link(std::string path) const;

  const Box* box_;
  Names users_{.file = "/etc/passwd"};
  Names groups_{.file = "/etc/group"};
};

}  // namespace cloche::e2b
