#include "plugins/egress/proxy/judge.h"

#include <algorithm>

#include "cloche/api/node.h"
#include "cloche/call.h"
#include "cloche/host.h"
#include "libs/net/rules.h"
#include "plugins/egress/proxy/deadline.h"

namespace cloche::egress {
namespace {

constexpr std::size_t kMaxReasonBytes = 300;
constexpr const char* kOperatorsCeiling = "the operator's ceiling, plugins.egress-proxy.ceiling";
constexpr const char* kTenantsCeiling = "the tenant's ceiling, its egress_ceiling";

// Returns whether the connection's requests must be read.
bool pass_under(std::span<const api::EgressRule> ceiling, const api::Question& question,
                const char* name) {
  const api::Decision limit = net::decide(ceiling, question);
  if (limit.verdict != api::Ruling::kAllow) {
    throw Error(Code::kPermissionDenied, concat("it is outside ", name));
  }
  return limit.inspect;
}

}  // namespace

Judge::Judge(const Config& config, TaskGroup& tasks) : policies_(config.policies), tasks_(&tasks) {
  if (config.ceiling) {
    ceiling_.emplace();
    for (const Rule& rule : config.ceiling->allow) {
      ceiling_->push_back(net::normal_rule({rule.host, rule.ports, rule.methods, rule.paths}));
    }
  }
}

void Judge::replace_with(const Judge& fresh) {
  ceiling_ = fresh.ceiling_;
  policies_ = fresh.policies_;
  knows_policies_ = false;
}

// One that should run and does not is asked all the same, and so denies.
Task<> Judge::find_policies() {
  const api::ProviderQuery query{.interface = api::egress_policy::kInterface};
  const api::Providers providers = co_await call(api::node::kProviders, query);
  for (const auto* names : {&providers.instances, &providers.missing}) {
    for (const std::string& name : *names) {
      policies_.try_emplace(name);
    }
  }

  for (const auto& [name, policy] : policies_) {
    if (std::ranges::count(providers.instances, name) == 0) {
      log(CLOCHE_LOG_WARNING, "the policy ", quote(name),
          " is not running, so all egress is denied");
    }
  }
  knows_policies_ = true;
  learnt_.notify();
}

Task<api::Decision> Judge::decide(api::Question question) {
  // A sandbox of an earlier node may ask before we know whom to ask.
  while (!knows_policies_) {
    co_await learnt_.wait();
  }

  api::Decision total{.verdict = api::Ruling::kAbstain};
  try {
    if (ceiling_) {
      total.inspect = pass_under(*ceiling_, question, kOperatorsCeiling);
    }
    if (const auto& tenants = question.sandbox.ceiling) {
      total.inspect |= pass_under(tenants->allow, question, kTenantsCeiling);
    }

    std::vector<Task<>> questions;
    questions.reserve(policies_.size());
    for (const auto& [name, policy] : policies_) {
      questions.push_back(ask(name, policy, question, total));
    }
    co_await all_of(std::move(questions));
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    total = {.verdict = api::Ruling::kDeny, .reason = error.what()};
  }
  co_return total;
}

std::optional<std::string> Judge::ceiling_against(const api::EgressRule& rule,
                                                  const std::optional<api::Egress>& tenants) const {
  const auto overlaps = [&rule](const api::EgressRule& one) { return net::overlap(one, rule); };
  if (ceiling_ && std::ranges::none_of(*ceiling_, overlaps)) {
    return kOperatorsCeiling;
  }
  if (tenants && std::ranges::none_of(tenants->allow, overlaps)) {
    return kTenantsCeiling;
  }
  return std::nullopt;
}

// A deny is thrown, which spares the other policies the rest of their work.
Task<> Judge::ask(std::string policy, Policy settings, const api::Question& question,
                  api::Decision& total) const {
  const std::stop_token stop = co_await ThisStopToken();
  api::Decision decision;
  try {
    decision = co_await by_deadline(*tasks_, settings.timeout_seconds,
                                    call(policy, api::egress_policy::kDecide, question));
  } catch (const Error& error) {
    if (stop.stop_requested()) {
      throw;
    }
    log(CLOCHE_LOG_WARNING, "the policy ", quote(policy), " failed: ", error.what());
    decision = {.verdict = api::Ruling::kDeny,
                .reason = "it failed, was late or is not running; the node's log says which"};
  }

  const std::string reason = printable(decision.reason.substr(0, kMaxReasonBytes));
  if (decision.verdict == api::Ruling::kDeny) {
    throw Error(Code::kPermissionDenied, concat("the policy ", quote(policy), " denies it",
                                                reason.empty() ? "" : ": ", reason));
  }
  if (decision.verdict == api::Ruling::kAllow && total.verdict != api::Ruling::kAllow) {
    total.verdict = api::Ruling::kAllow;
    total.reason = concat(policy, ": ", reason);
  }
  total.inspect |= decision.inspect;
}

}  // namespace cloche::egress
