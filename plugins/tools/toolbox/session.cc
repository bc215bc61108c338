#include "plugins/tools/toolbox/session.h"

#include "cloche/caller.h"
#include "cloche/host.h"
#include "cloche/random.h"
#include "cloche/tools/box.h"

namespace cloche::toolbox {
namespace {

constexpr std::int64_t kPageSize = 1000;

}  // namespace

Session::Session(api::Caller caller, Settings settings, Fd errands, double lease_seconds)
    : id_(random_name()),
      settings_(std::move(settings)),
      renews_leases_(is_owner(caller) && !settings_.context.sandbox.ttl_seconds),
      errands_(std::move(errands)) {
  api::ToolContext& context = settings_.context;
  context.tenant = caller.tenant;
  context.caller = std::move(caller);
  context.session = id_;
  context.sandbox.labels[tools::kSessionLabel] = id_;
  context.sandbox.ttl_seconds = context.sandbox.ttl_seconds.value_or(lease_seconds);
}

void Session::open(const std::set<std::string>& providers) {
  tasks_.spawn(take_reports());
  if (renews_leases_) {
    tasks_.spawn(renew_leases());
  }
  for (const std::string& provider : providers) {
    tasks_.spawn(attend(provider));
  }
}

Task<> Session::close() {
  co_await tasks_.stop();
  client_has_gone_ = true;
  reported_.notify();
  co_await quietly(discard(call(api::sandboxes::kRemoveSelected, own_sandboxes())));
}

Task<api::ErrandReport> Session::run(api::Errand errand) {
  errand.id = ++last_errand_;
  const auto slot = reports_.try_emplace(errand.id).first;
  try {
    co_await errand_writer_.write(encode(errand));
    while (!slot->second && !client_has_gone_) {
      co_await reported_.wait();
    }
  } catch (const Error&) {
    reports_.erase(slot);
    throw;
  }

  std::optional<api::ErrandReport> report = std::move(reports_.extract(slot).mapped());
  if (!report) {
    throw Error(Code::kCancelled, "the session has ended");
  }
  co_return std::move(*report);
}

Task<> Session::attend(std::string provider) const {
  return quietly(discard(call(std::move(provider), api::tools::kAttend, settings_.context)));
}

Task<> Session::take_reports() {
  LineReader reader(errands_.get());
  for (auto line = co_await reader.next(); line; line = co_await reader.next()) {
    auto report = decode<api::ErrandReport>(*line);
    if (const auto slot = reports_.find(report.id); slot != reports_.end()) {
      slot->second = std::move(report);
      reported_.notify();
    }
  }
  client_has_gone_ = true;
  reported_.notify();
}

Task<> Session::renew_leases() const {
  const double ttl_seconds = settings_.context.sandbox.ttl_seconds.value();
  while (true) {
    co_await sleep_for(seconds(ttl_seconds / 4));

    for (api::SelectCall selection = own_sandboxes(); selection.cursor;) {
      const api::SandboxPage page = co_await call(api::sandboxes::kList, selection);
      for (const api::Sandbox& sandbox : page.sandboxes) {
        const tools::Box box(selection.caller, sandbox.id);
        co_await quietly(box.lease(ttl_seconds));
      }
      selection.cursor = page.next_cursor;
    }
  }
}

api::SelectCall Session::own_sandboxes() const {
  return {.caller = settings_.context.caller,
          .labels = {{tools::kSessionLabel, id_}},
          .limit = kPageSize,
          .cursor = "0"};
}

Task<> remove_sleeping_orphans() {
  api::SelectCall selection{
      .caller = {.admin = true, .hops = 0}, .limit = kPageSize, .cursor = "0"};
  while (selection.cursor) {
    const api::SandboxPage page = co_await call(api::sandboxes::kList, selection);
    for (const api::Sandbox& sandbox : page.sandboxes) {
      if (sandbox.labels.contains(tools::kSessionLabel) &&
          (sandbox.state == api::SandboxState::kHibernated ||
           sandbox.state == api::SandboxState::kArchived)) {
        const tools::Box box(selection.caller, sandbox.id);
        co_await box.discard();
      }
    }
    selection.cursor = page.next_cursor;
  }
}

}  // namespace cloche::toolbox
