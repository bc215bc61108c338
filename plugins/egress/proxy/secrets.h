// The secrets that the operator has bound to hosts, and how each goes into a request.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "cloche/api/egress_policy.h"
#include "cloche/concurrency.h"
#include "plugins/egress/proxy/config.schema.h"

namespace cloche::egress {

struct Binding {
  std::string name;
  Secret secret;
  std::vector<api::EgressRule> rules;

  bool operator==(const Binding&) const = default;
};

struct Credential {
  std::string header_value;
  std::vector<std::string> forms;  // How it would look if an origin sent it back.
};

class Secrets {
 public:
  // Throws kInvalidArgument.
  Secrets(const Config& config, TaskGroup& tasks);

  // Takes the bindings of one that was made from a newer config.
  void replace_with(const Secrets& fresh);

  // Null if there is none of that name for the tenant.
  [[nodiscard]] const Binding* find(const std::string& name,
                                    const std::optional<std::string>& tenant) const;

  // With what its secrets are bound to among its rules.
  [[nodiscard]] api::Subject expand(api::Subject sandbox) const;

  // Those of the sandbox's that the connection or request fits.
  [[nodiscard]] std::vector<const Binding*> bound_to(const api::Question& question) const;

  // Throws kPermissionDenied, and logs the cause.
  [[nodiscard]] Task<Credential> fetch(const Binding& binding) const;

 private:
  // Every binding that there has been, since a request in flight points to its own.
  std::list<Binding> all_;
  std::map<std::string, const Binding*> bindings_;
  TaskGroup* tasks_;
};

}  // namespace cloche::egress
