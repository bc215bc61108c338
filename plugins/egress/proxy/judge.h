// Combines the operator's ceiling with the policies. Any deny wins, and otherwise one allow is
// needed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cloche/api/egress_policy.h"
#include "cloche/concurrency.h"
#include "plugins/egress/proxy/config.schema.h"

namespace cloche::egress {

class Judge {
 public:
  Judge(const Config& config, TaskGroup& tasks);

  // Once every plugin has started.
  Task<> find_policies();

  // Abstains if nothing denies and nothing allows.
  Task<api::Decision> decide(api::Question question);

  // Whether the ceiling leaves anything of the rule's hosts and ports.
  [[nodiscard]] bool has_room_for(const api::EgressRule& rule) const;

 private:
  [[nodiscard]] Task<> ask(const std::string& policy, const api::Question& question,
                           api::Decision& total) const;

  std::optional<std::vector<api::EgressRule>> ceiling_;
  std::map<std::string, Policy> policies_;
  bool knows_policies_ = false;
  Signal learnt_;
  TaskGroup* tasks_;
};

}  // namespace cloche::egress
