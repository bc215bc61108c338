#include "core/sandboxes/activity.h"

#include <set>

#include "cloche/clock.h"
#include "cloche/stream.h"
#include "core/sandboxes/table.h"
#include "core/sandboxes/tokens.h"

namespace cloche::core {
namespace {

constexpr auto kFlushDelay = std::chrono::milliseconds(5);

// How soon a follower takes in a node that has joined, and ends if its token is withdrawn.
constexpr auto kReviewInterval = std::chrono::seconds(1);

api::Actor actor_of(const api::Caller& caller) {
  if (caller.admin) {
    return api::Actor::kAdmin;
  }
  return caller.tenant ? api::Actor::kTenant : api::Actor::kSandbox;
}

}  // namespace

class Activity::Follower {
 public:
  Follower(Activity& activity, api::Caller caller)
      : activity_(&activity), caller_(std::move(caller)) {
    activity.followers_.push_back(this);
  }
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower() { activity_->followers_.remove(this); }

  void offer(const api::SandboxEvent& event) {
    if (may_see(caller_, event.sandbox.tenant)) {
      add(encode(event));
    }
  }

  Task<> run(int sink) { return and_then(guarded(send_all(sink), review()), relays_.stop()); }

 private:
  void add(std::string_view line) {
    if (backlog_.size() <= kMaxBacklogBytes) {
      backlog_.append(line).append("\n");
    }
    changed_.notify();
  }

  Task<> send_all(int sink) {
    follow_peers();
    co_await quietly(within(kPromptAnswer, "", until_all_have_begun()));
    for (std::string lines = "{}\n"; lines.size() <= kMaxBacklogBytes;
         lines = std::exchange(backlog_, {})) {
      const bool taken = co_await write_all(sink, lines);
      if (!taken) {
        co_return;
      }
      while (backlog_.empty()) {
        co_await changed_.wait();
      }
    }
    throw Error(Code::kTooLarge, concat("the reader has fallen over ", kMaxBacklogBytes,
                                        " bytes behind, and events were lost"));
  }

  Task<> until_all_have_begun() {
    while (!starting_.empty()) {
      co_await changed_.wait();
    }
  }

  Task<> review() {
    while (true) {
      co_await sleep_for(kReviewInterval);
      activity_->tenants_->require_current(caller_);
      follow_peers();
    }
  }

  void follow_peers() {
    for (const auto& [node, peer] : activity_->cluster_->peers()) {
      if (!caller_.hops && followed_.insert(node).second) {
        starting_.insert(node);
        relays_.spawn(relay(node));
      }
    }
  }

  Task<> relay(std::string node) {
    Fds theirs;
    const Fd source = open_channel(theirs);
    const Errand errand(api::service::kFollow, caller_);
    co_await quietly(discard(guarded(activity_->cluster_->forward(node, errand, theirs),
                                     take_lines(node, source.get()))));
    followed_.erase(node);
    starting_.erase(node);
    changed_.notify();
  }

  Task<> take_lines(std::string node, int source) {
    LineReader reader(source);
    for (auto line = co_await reader.next(); line; line = co_await reader.next()) {
      if (starting_.erase(node) == 0) {
        add(*line);
      }
      changed_.notify();
    }
  }

  Activity* activity_;
  api::Caller caller_;
  std::string backlog_;
  Signal changed_;
  std::set<std::string> followed_;
  std::set<std::string> starting_;  // Those of them that have yet to say that they have begun.
  TaskGroup relays_;
};

Activity::Deed::Deed(std::string_view interface, std::string_view method, const api::Caller& caller)
    : operation{.operation = concat(interface.substr(0, interface.find('/')), ".", method),
                .actor = actor_of(caller),

                .request_id = caller.request_id} {}

Task<> Activity::find_listeners() {
  listeners_ = co_await providers_of(api::events::kInterface);
}

void Activity::publish(const char* type, const Record& record, bool ends_machine) {
  api::SandboxEvent& event = events_.emplace_back(api::SandboxEvent{
      .type = type, .sandbox = view_of(record, cluster_->name()), .time = rfc3339(now_ms())});
  if (ends_machine) {
    const std::int64_t ran_ms = now_ms() - record.running_since_ms.value_or(record.created_ms);
    event.ran_seconds = static_cast<double>(std::max<std::int64_t>(ran_ms, 0)) / 1000;
  }
  flush_soon();
}

void Activity::record(Deed deed, const std::exception_ptr& failure) {
  const auto taken = std::chrono::round<std::chrono::microseconds>(Clock::now() - deed.start);
  deed.operation.time = rfc3339(now_ms());
  deed.operation.outcome = failure ? name_of(Error::from(failure).code()) : "ok";
  deed.operation.duration_seconds = std::chrono::duration<double>(taken).count();
  operations_.operations.push_back(std::move(deed.operation));
  flush_soon();
}

void Activity::flush() {
  const std::vector<api::SandboxEvent> events = std::exchange(events_, {});
  const api::Operations operations = std::exchange(operations_, {});
  for (const api::SandboxEvent& event : events) {
    for (Follower* follower : followers_) {
      follower->offer(event);
    }
    for (const std::string& listener : listeners_) {
      tasks_->spawn(discard(call(listener, api::events::kNotify, event)));
    }
  }

  for (const std::string& listener : listeners_) {
    if (!operations.operations.empty()) {
      tasks_->spawn(quietly(discard(call(listener, api::events::kRecord, operations))));
    }
  }
}

Task<> Activity::follow(api::Caller caller, int sink) {
  flush();  // What happened before is not for this one.
  Follower follower(*this, std::move(caller));
  co_await follower.run(sink);
}

void Activity::flush_soon() {
  if (!std::exchange(will_flush_, true)) {
    tasks_->spawn(flush_later());
  }
}

Task<> Activity::flush_later() {
  co_await sleep_for(kFlushDelay);
  will_flush_ = false;
  flush();
}

}  // namespace cloche::core
