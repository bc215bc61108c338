// An egress policy. Any policy's deny wins, and otherwise one allow is needed.
#include "cloche/plugin.h"

#include <algorithm>

#include "cloche/api/egress_policy.h"
#include "config.schema.h"

namespace {

using namespace cloche;

class Policy : public Plugin {
 public:
  using Config = schema::Config;
  static constexpr auto kProvides = interfaces(api::egress_policy::kInterface);

  Policy(const api::Setup& /*setup*/, Config config) : config_(std::move(config)) {
    serve(api::egress_policy::kDecide, &Policy::decide);
  }

 private:
  Task<api::Decision> decide(api::Question question) {
    if (std::ranges::count(config_.blocked, question.host) > 0) {
      co_return api::Decision{.verdict = api::Ruling::kDeny, .reason = "the host is blocked"};
    }
    co_return api::Decision{.verdict = api::Ruling::kAbstain};
  }

  Config config_;
};

}  // namespace

CLOCHE_PLUGIN(Policy);
