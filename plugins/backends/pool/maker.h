// Gets fresh machines from the backends: by cloning a golden snapshot where a backend can, and
// otherwise cold. Goldens are kept in the cache as goldens/v1/KEY/, where the key covers the
// backend's fingerprint and the warm-up commands.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cloche/api/backend.h"
#include "cloche/concurrency.h"
#include "cloche/files.h"

namespace cloche::pool {

struct Recipe {
  api::Shape shape;
  std::vector<std::vector<std::string>> warmup;

  bool operator==(const Recipe&) const = default;
};

class Maker {
 public:
  Maker(const Path& cache_dir, bool work_ahead, TaskGroup& tasks)
      : goldens_(cache_dir / "goldens/v1"),
        work_ahead_(work_ahead),
        tasks_(&tasks),
        builds_(tasks) {}

  // The recipe gives the shape.
  Task<api::Machine> make(Recipe recipe, api::MachineOrder order);

  // For a machine that will wait. If it has rehearsed a command, its first real one is not the
  // slowest.
  Task<api::Machine> make_warm(Recipe recipe, bool rehearse);

 private:
  Task<std::optional<Path>> golden_for(Recipe recipe);
  Task<bool> can_snapshot(std::string backend);
  Task<> build_golden(Recipe recipe, Path entry);
  Task<api::Machine> clone(api::MachineOrder order);
  Task<std::optional<api::Machine>> try_clone(api::MachineOrder order);

  Path goldens_;
  bool work_ahead_;
  TaskGroup* tasks_;
  SharedWork builds_;
  std::map<std::string, bool> can_snapshot_;
};

Task<> destroy(const api::Machine& machine);

}  // namespace cloche::pool
