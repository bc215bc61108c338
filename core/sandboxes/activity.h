// Tells plugins and followers what has happened. It does so a few milliseconds later, so that no
// reply waits for a journal.
#pragma once

#include <list>

#include "cloche/api/events.h"
#include "core/cluster/cluster.h"
#include "core/sandboxes/record.schema.h"

namespace cloche::core {

// A follower that is this far behind is cut off.
inline constexpr std::size_t kMaxBacklogBytes = std::size_t{4} << 20;

class Activity {
 public:
  // One operation, from its call to its end.
  struct Deed {
    Deed(std::string_view interface, std::string_view method, const api::Caller& caller);

    api::Operation operation;
    Clock::time_point start = Clock::now();
  };

  Activity(Cluster& cluster, const Tenants& tenants, TaskGroup& tasks)
      : cluster_(&cluster), tenants_(&tenants), tasks_(&tasks) {}

  // Once every plugin has started.
  Task<> find_listeners();

  void publish(const char* type, const Record& record, bool ends_machine = false);
  void record(Deed deed, const std::exception_ptr& failure);

  // Tells all that waits to be told.
  void flush();

  // As `follow` of service/1.
  Task<> follow(api::Caller caller, int sink);

 private:
  class Follower;

  void flush_soon();
  Task<> flush_later();

  Cluster* cluster_;
  const Tenants* tenants_;
  TaskGroup* tasks_;
  std::vector<std::string> listeners_;
  std::list<Follower*> followers_;
  std::vector<api::SandboxEvent> events_;
  api::Operations operations_;
  bool will_flush_ = false;
};

}  // namespace cloche::core
