// One `cloche mcp`: its settings, the errands that it runs, and the lives of its sandboxes.
//
// Those have its label and, unless the operator chose one, a short lease that we renew. So they
// last as long as it does, and not much longer even if the node is killed.
#pragma once

#include <map>
#include <set>
#include <string>

#include "cloche/concurrency.h"
#include "cloche/stream.h"
#include "plugins/tools/toolbox/settings.h"

namespace cloche::toolbox {

class Session {
 public:
  Session(api::Caller caller, Settings settings, Fd errands, double lease_seconds);

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }

  // Await close() before destroying it.
  void open(const std::set<std::string>& providers);
  Task<> close();

  Task<api::ErrandReport> run(api::Errand errand);

 private:
  Task<> attend(std::string provider) const;
  Task<> take_reports();
  [[nodiscard]] Task<> renew_leases() const;
  [[nodiscard]] api::SelectCall own_sandboxes() const;

  std::string id_;
  Settings settings_;
  bool renews_leases_;
  Fd errands_;
  LineWriter errand_writer_{errands_.get()};
  std::int64_t last_errand_ = 0;
  std::map<std::int64_t, std::optional<api::ErrandReport>> reports_;  // Of those awaited.
  bool client_has_gone_ = false;
  Signal reported_;
  TaskGroup tasks_;
};

// Before any session opens. A lease stands still in hibernation, so nothing else would end the
// hibernated sandboxes of a killed node's sessions.
Task<> remove_sleeping_orphans();

}  // namespace cloche::toolbox
