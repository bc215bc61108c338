// cluster/1 and metrics/1. The node on trial joins the cluster of its config, and the checks remove
// what they write there.

#include "cloche/api/cluster.h"

#include "cloche/api/metrics.h"
#include "cloche/random.h"
#include "contracts/suites.h"

namespace cloche::contracts {
namespace {

namespace cluster = api::cluster;

Task<> joins(Trial& trial) {
  const api::Seat seat = co_await trial.ask(cluster::kJoin, kNothing);
  expect(!seat.node.empty() && !seat.token_key.empty(), "its seat lacks a name or a key");

  const api::Relayed astray{.node = random_name(),
                            .interface = api::node::kInterface,
                            .method = api::node::kInfo.name,
                            .message = "{}"};
  const api::Relay relay = co_await trial.ask(cluster::kForward, astray);
  expect(!relay.reply && !relay.sent, "a call to an unknown node counts as sent");
}

Task<> keeps_documents(Trial& trial) {
  api::Document document{.key = "trials/" + random_name(), .value = "first"};
  const api::Document none = co_await trial.ask(cluster::kWrite, document);
  document.value = "second";
  const api::Document first = co_await trial.ask(cluster::kWrite, document);
  document.value.reset();
  const api::Document second = co_await trial.ask(cluster::kWrite, document);
  co_await trial.ask(cluster::kCatchUp, kNothing);
  expect(!none.value && first.value == "first" && second.value == "second",
         "`write` did not reply with what was there");
}

Task<> guards_titles(Trial& trial) {
  api::Title title{.id = random_name(), .tenant = "tenant", .archive = "{}"};
  const api::Tenure tenure = co_await trial.ask(cluster::kHold, title);
  const api::Title offered = co_await trial.ask(cluster::kLocate, title);
  expect(tenure.held && offered.node && offered.archive == "{}" && offered.tenant == "tenant",
         "a title that was held is ", encode(offered));

  title.archive.reset();
  co_await trial.ask(cluster::kHold, title);
  const api::Tenure late = co_await trial.ask(cluster::kTake, offered);
  co_await trial.ask(cluster::kRelease, title);
  expect(!late.held, "an offer was taken after it had been recalled");

  const api::Title vanished{.id = random_name(), .ledger = tenure.ledger};
  const api::Tenure revived = co_await trial.ask(cluster::kHold, vanished);
  expect(!revived.held, "a title that has gone from this ledger was held again");
}

Task<> renders_for_the_admin_alone(Trial& trial) {
  const api::Caller admin{.admin = true};
  const api::Exposition metrics = co_await trial.ask(api::metrics::kRender, admin);
  expect(metrics.text.ends_with('\n'), "its text does not end with a line break");

  const api::Caller tenant{.tenant = "tenant"};
  co_await expect_failure(Code::kPermissionDenied, "a tenant's `render`",
                          trial.ask(api::metrics::kRender, tenant));
}

constexpr auto kClusterChecks = std::to_array<Check>({
    {"joins, and knows that it has sent nothing to an unknown node", joins},
    {"replies to a write with what was there", keeps_documents},
    {"lets no title be taken that is not on offer", guards_titles},
});
constexpr auto kMetricsChecks =
    std::to_array<Check>({{"renders for the admin alone", renders_for_the_admin_alone}});

}  // namespace

constinit const Suite kClusterSuite{cluster::kInterface, kPromptSeconds, kClusterChecks};
constinit const Suite kMetricsSuite{api::metrics::kInterface, kPromptSeconds, kMetricsChecks};

}  // namespace cloche::contracts
