// An egress policy that holds a connection to a new host until the operator has ruled on that host.
// A ruling holds for all sandboxes, until the node stops.
#include <map>
#include <set>

#include "cloche/api/egress_policy.h"
#include "cloche/tools/tool_plugin.h"
#include "tools.schema.h"

namespace {

using namespace cloche;
using tools::Answer;

class Approval : public tools::ToolPlugin {
 public:
  static constexpr auto kProvides =
      interfaces(api::egress_policy::kInterface, api::tools::kInterface);

  explicit Approval(const api::Setup& /*setup*/) {
    serve(api::egress_policy::kDecide, &Approval::decide);
    offer(schema::kListHeldHosts, std::bind_front(&Approval::list, this));
    offer(schema::kApproveHost, std::bind_front(&Approval::rule, this, api::Ruling::kAllow));
    offer(schema::kDenyHost, std::bind_front(&Approval::rule, this, api::Ruling::kDeny));
  }

 private:
  Task<api::Decision> decide(api::Question question) {
    // A host that the sandbox's own rules list is not new.
    const api::Decision listed = co_await call("allowlist", api::egress_policy::kDecide, question);
    if (listed.verdict == api::Ruling::kAllow) {
      co_return api::Decision{.verdict = api::Ruling::kAbstain};
    }

    if (!rulings_.contains(question.host)) {
      log(CLOCHE_LOG_NOTICE, "sandbox ", question.sandbox.id, " waits to reach ", question.host);
      co_await and_then(until_ruled(question.host), release(held_.insert(question.host)));
    }
    co_return api::Decision{.verdict = rulings_.at(question.host),
                            .reason = "the operator said so"};
  }

  // At the policy's deadline, or when the sandbox ends, the wait is cancelled and throws.
  Task<> until_ruled(std::string host) {
    while (!rulings_.contains(host)) {
      co_await ruled_.wait();
    }
  }

  Task<> release(std::multiset<std::string>::iterator connection) {
    held_.erase(connection);
    co_return;
  }

  Task<Answer<schema::Hosts>> list(tools::Run& /*run*/, schema::Nothing /*nothing*/) {
    const std::set<std::string> hosts(held_.begin(), held_.end());
    const schema::Hosts list{.hosts = {hosts.begin(), hosts.end()}};
    co_return Answer<schema::Hosts>{.structured = list};
  }

  Task<Answer<schema::Host>> rule(api::Ruling ruling, tools::Run& /*run*/, schema::Host subject) {
    subject.host = lower_case(subject.host);
    rulings_[subject.host] = ruling;
    ruled_.notify();
    co_return Answer<schema::Host>{.structured = subject};
  }

  std::map<std::string, api::Ruling> rulings_;
  std::multiset<std::string> held_;  // A host for each connection that waits.
  Signal ruled_;
};

}  // namespace

CLOCHE_PLUGIN(Approval);
