#include "plugins/transports/e2b/watchers.h"

#include <algorithm>
#include <utility>

#include "cloche/random.h"

namespace cloche::e2b {
namespace {

constexpr std::size_t kMaxWatchers = 1024;
constexpr std::size_t kMaxWatchersOfSandbox = 32;
constexpr std::size_t kMaxWaitingBytes = std::size_t{1} << 20;  // Of each watcher.
constexpr auto kLongestWait = std::chrono::minutes(10);         // For a poll.

}  // namespace

class Watcher {
 public:
  explicit Watcher(FolderWatch watch) : watch_(std::move(watch)) {}

  [[nodiscard]] bool belongs_to(const Box& box) const { return watch_.box().id() == box.id(); }

  // Ends, by throwing, when nobody can or will ask for more.
  Task<> run() { return guarded(collect(), expire()); }

  Task<> until_ready() {
    while (!ready_ && !failure_) {
      co_await changed_.wait();
    }
    if (!ready_) {
      throw Error(*failure_);
    }
  }

  // A failure waits until all that came before it has been taken.
  Task<std::vector<Change>> take_changes() {
    polled_at_ = Clock::now();
    if (waiting_.empty() && failure_) {
      throw Error(*failure_);
    }

    std::vector<Change> changes = std::exchange(waiting_, {});
    waiting_bytes_ = 0;
    co_await watch_.add_entries(changes);
    co_return changes;
  }

 private:
  Task<> collect() {
    const LineTaker take = [this](std::string line) { return note(std::move(line)); };
    try {
      co_await watch_.follow(take);
    } catch (const Error& error) {
      failure_ = error;
    }
    changed_.notify();

    if (ready_) {
      co_await watch_.box().require_running();
      co_await until_stopped();
    }
  }

  Task<> note(std::string line) {
    const auto event = decode<api::WatchEvent>(line);
    for (Change& change : watch_.changes_in(event)) {
      waiting_bytes_ += sizeof change + change.name.size();
      if (waiting_bytes_ > kMaxWaitingBytes) {
        throw_missed_changes();
      }
      waiting_.push_back(std::move(change));
    }

    ready_ = true;
    changed_.notify();
    co_return;
  }

  [[nodiscard]] Task<> expire() const {
    while (Clock::now() < polled_at_ + kLongestWait) {
      co_await sleep_for(polled_at_ + kLongestWait - Clock::now());
    }
    throw Error(Code::kCancelled, "nobody polls a watcher");
  }

  FolderWatch watch_;
  std::vector<Change> waiting_;
  std::size_t waiting_bytes_ = 0;
  Clock::time_point polled_at_ = Clock::now();
  bool ready_ = false;
  std::optional<Error> failure_;
  Signal changed_;
};

Task<std::string> Watchers::add(FolderWatch watch) {
  require_room(watch.box());
  std::string id = random_name();
  const auto watcher = std::make_shared<Watcher>(std::move(watch));

  // The task may end, and take its place away, before spawn() returns.
  places_[id].watcher = watcher;
  const TaskGroup::Id task = tasks_->spawn(keep_while_used(id, watcher));
  if (const auto place = places_.find(id); place != places_.end()) {
    place->second.task = task;
  }

  co_await watcher->until_ready();
  co_return id;
}

Task<std::vector<Change>> Watchers::poll(const Box& box, std::string id) {
  const std::shared_ptr<Watcher> watcher = find(box, id).watcher;
  co_return co_await watcher->take_changes();
}

void Watchers::remove(const Box& box, const std::string& id) {
  tasks_->cancel(find(box, id).task);
  places_.erase(id);
}

void Watchers::require_room(const Box& box) const {
  const auto own = std::ranges::count_if(
      places_, [&box](const auto& entry) { return entry.second.watcher->belongs_to(box); });
  if (std::cmp_greater_equal(own, kMaxWatchersOfSandbox) || places_.size() >= kMaxWatchers) {
    throw Error(Code::kNoCapacity, concat("a sandbox can have ", kMaxWatchersOfSandbox,
                                          " watchers, and a node ", kMaxWatchers, "; stop one"));
  }
}

const Watchers::Place& Watchers::find(const Box& box, const std::string& id) const {
  const auto place = places_.find(id);
  if (place == places_.end() || !place->second.watcher->belongs_to(box)) {
    throw Error(Code::kNotFound, concat("there is no watcher ", quote(id),
                                        "; one ends with a pause, with its node, ", "and after ",
                                        kLongestWait.count(), " minutes without a poll"));
  }
  return place->second;
}

Task<> Watchers::keep_while_used(std::string id, std::shared_ptr<Watcher> watcher) {
  co_await quietly(watcher->run());
  places_.erase(id);
}

}  // namespace cloche::e2b
