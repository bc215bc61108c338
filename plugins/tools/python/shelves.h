// Runners that are started ahead, so that a script waits neither for a sandbox nor for Python.
// Each kind of launch has a shelf, of which only the few that were used last are kept.
#pragma once

#include <deque>
#include <list>
#include <memory>
#include <string>

#include "plugins/tools/python/runner.h"

namespace cloche::python {

class Shelves {
 public:
  // `warm` is the stock for scripts without layers.
  Shelves(const Environments& environments, std::int64_t warm, TaskGroup& tasks)
      : environments_(&environments), warm_(warm), tasks_(&tasks) {}

  // The one that has waited longest, which may still be starting, or else a new one.
  std::shared_ptr<Runner> take(const Launch& launch);

  // Call it when the CPU is free again: a sandbox takes longer to start than most scripts to run.
  void restock(const Launch& launch);

  void clear(const std::string& session);

 private:
  struct Shelf {
    std::string key;
    std::optional<std::string> session;
    bool lasts = false;  // As long as its session, however idle.
    Clock::time_point last_use;
    std::deque<std::shared_ptr<Runner>> runners;
  };

  template <class Predicate>
  void remove_if(Predicate doomed);
  Task<> remove_idle();

  const Environments* environments_;
  std::int64_t warm_;
  TaskGroup* tasks_;
  std::list<Shelf> shelves_;  // The last used comes first.
  bool watching_ = false;
};

}  // namespace cloche::python
