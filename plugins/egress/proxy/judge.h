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

  // Takes the settings of one that was made from a newer config. Then call the next.
  void replace_with(const Judge& fresh);

  // Once every plugin has started.
  Task<> find_policies();

  // Abstains if nothing denies and nothing allows.
  Task<api::Decision> decide(api::Question question);

  // Names the ceiling, the operator's or the tenant's, that leaves nothing of the rule's hosts and
  // ports.
  [[nodiscard]] std::optional<std::string> ceiling_against(
      const api::EgressRule& rule, const std::optional<api::Egress>& tenants) const;

 private:
  [[nodiscard]] Task<> ask(std::string policy, Policy settings, const api::Question& question,
                           api::Decision& total) const;

  std::optional<std::vector<api::EgressRule>> ceiling_;
  std::map<std::string, Policy> policies_;
  bool knows_policies_ = false;
  Signal learnt_;
  TaskGroup* tasks_;
};

}  // namespace cloche::egress
