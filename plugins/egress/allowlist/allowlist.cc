// The `allowlist` policy: it allows what a sandbox's own rules list, and abstains on the rest.
#include "cloche/plugin.h"
#include "libs/net/rules.h"

namespace cloche {
namespace {

Task<api::Decision> decide(api::Question question) {
  co_return net::decide(question.sandbox.egress.allow, question);
}

class Allowlist : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::egress_policy::kInterface);

  explicit Allowlist(const api::Setup& /*setup*/) { serve(api::egress_policy::kDecide, decide); }
};

}  // namespace
}  // namespace cloche

CLOCHE_PLUGIN(cloche::Allowlist);
