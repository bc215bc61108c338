// The core's member/1.

#include <unistd.h>

#include <climits>

#include "core/sandboxes/service.h"

namespace cloche::core {
namespace {

constexpr auto kSettlingDelay = std::chrono::seconds(1);

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

}  // namespace

void SandboxService::serve_members() {
  serve(api::member::kReport, &SandboxService::report);
  serve(api::member::kObserve, &SandboxService::observe);
  serve(api::member::kConfer, &SandboxService::confer);
  serve(api::member::kFind, &SandboxService::find);
  serve(api::member::kAdopt, &SandboxService::adopt);
  serve(api::member::kRefresh, &SandboxService::refresh);
}

Task<api::NodeStatus> SandboxService::report(api::Empty /*nothing*/) {
  std::vector<std::string> backends = co_await placement_.backends();
  std::vector<api::PoolStatus> warm = co_await placement_.pool_statuses();

  api::NodeStatus status = admission_.status();
  status.name = cluster_.name().value_or(host_name());
  status.backends = std::move(backends);
  status.pools = std::move(warm);
  status.templates = checkpoints_.templates_at_hand();
  status.conferences = cluster_.conferences();
  status.reported_unix_us =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  co_return status;
}

Task<> SandboxService::observe(api::News news) {
  if (!cluster_.is_joined()) {
    co_return;
  }
  cluster_.observe(news);
  checkpoints_.observe(news);
  if (news.whole) {
    lifecycle_.confirm_titles();
  }
  if (news.whole || !news.departed.empty()) {
    is_unsettled_ = true;
    unsettled_.notify();
  }
}

Task<api::NodeStatus> SandboxService::confer(api::NodeStatus theirs) {
  cluster_.hear(std::move(theirs));
  cluster_.count_conference();
  return report(kNothing);
}

Task<api::Title> SandboxService::find(api::Title wanted) {
  if (const EntryPtr entry = table_.lookup(wanted.id)) {
    wanted.node = cluster_.name();
    wanted.tenant = entry->record.tenant;
    if (is_offered(entry->record)) {
      wanted.archive = "";
    }
  }
  co_return wanted;
}

Task<> SandboxService::adopt(api::Handover handover) {
  if (admission_.is_draining()) {
    throw Error(Code::kNoCapacity, "it is draining too");
  }
  return shielded(lifecycle_.receive(std::move(handover)));
}

Task<> SandboxService::refresh(api::Empty /*nothing*/) {
  return cluster_.catch_up();
}

// While the ledger is out of reach there is nothing to do, and its return is news.
Task<> SandboxService::keep_settling() {
  while (true) {
    while (!is_unsettled_ || !cluster_.ledger()) {
      co_await unsettled_.wait();
    }
    is_unsettled_ = false;
    try {
      co_await all_of(checkpoints_.share_all(), lifecycle_.adopt_orphans());
      continue;
    } catch (const Error& error) {
      log(CLOCHE_LOG_DEBUG, "cannot settle with the cluster yet: ", error.what());
      is_unsettled_ = true;
    }
    co_await sleep_for(kSettlingDelay);
  }
}

}  // namespace cloche::core
