// Watches that a client polls, as the synchronous Python SDK does. Their changes wait in this
// node's memory, which is the only thing that another node could not serve.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cloche/concurrency.h"
#include "plugins/transports/e2b/folder_watch.h"

namespace cloche::e2b {

class Watcher;

// Each has a task in `tasks`, which must be stopped before this is destroyed.
class Watchers {
 public:
  explicit Watchers(TaskGroup& tasks) : tasks_(&tasks) {}

  // Returns its id, once no change can be missed.
  Task<std::string> add(FolderWatch watch);

  // These throw kNotFound unless the watcher is that sandbox's.
  Task<std::vector<Change>> poll(const Box& box, std::string id);
  void remove(const Box& box, const std::string& id);

 private:
  struct Place {
    std::shared_ptr<Watcher> watcher;
    TaskGroup::Id task = 0;
  };

  void require_room(const Box& box) const;
  [[nodiscard]] const Place& find(const Box& box, const std::string& id) const;
  Task<> keep_while_used(std::string id, std::shared_ptr<Watcher> watcher);

  TaskGroup* tasks_;
  std::map<std::string, Place> places_;
};

}  // namespace cloche::e2b
