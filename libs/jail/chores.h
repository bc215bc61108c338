// A chore is a program of Cloche's own that works on hostile or foreign-owned files. It runs to its
// end in a jail, which holds /usr, its grants and no network, and has the users of a sandbox.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cloche/files.h"
#include "cloche/task.h"
#include "libs/jail/spec.schema.h"

namespace cloche::jail {

struct Chore {
  std::vector<std::string> argv;  // The first is a support file. See chore_main.h.
  std::vector<Grant> grants;
  int stream = -1;

  // Where a jail has only root, fakeroot then remembers the other owners for as long as it runs.
  bool sets_owners = false;
};

class Chores {
 public:
  explicit Chores(Path support_dir) : support_dir_(std::move(support_dir)) {}

  // Returns the program's result, or throws what it threw. Stopping the task kills it.
  Task<std::string> run(Chore chore);

  // For a tree in which a chore has made files.
  Task<> remove(Path tree);

 private:
  Task<Means> means();

  Path support_dir_;
  std::optional<Means> means_;
};

}  // namespace cloche::jail
