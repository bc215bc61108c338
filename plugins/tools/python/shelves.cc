#include "plugins/tools/python/shelves.h"

#include <algorithm>

namespace cloche::python {
namespace {

constexpr std::size_t kMaxPassingShelves = 4;
constexpr auto kIdleLimit = std::chrono::minutes(5);

}  // namespace

template <class Predicate>
void Shelves::remove_if(Predicate doomed) {
  for (auto shelf = shelves_.begin(); shelf != shelves_.end();) {
    if (doomed(*shelf)) {
      std::ranges::for_each(shelf->runners, &Runner::dismiss);
      shelf = shelves_.erase(shelf);
    } else {
      ++shelf;
    }
  }
}

std::shared_ptr<Runner> Shelves::take(const Launch& launch) {
  const auto shelf = std::ranges::find(shelves_, launch.key(), &Shelf::key);
  while (shelf != shelves_.end() && !shelf->runners.empty()) {
    std::shared_ptr<Runner> runner = std::move(shelf->runners.front());
    shelf->runners.pop_front();
    if (!runner->has_ended()) {
      return runner;
    }
    runner->dismiss();
  }
  return Runner::start(launch, *environments_, *tasks_);
}

void Shelves::restock(const Launch& launch) {
  // One that waits would keep them from others.
  if (!launch.order.context.sandbox.volumes.empty()) {
    return;
  }

  const std::string key = launch.key();
  const std::optional<std::string>& session = launch.order.context.session;
  const bool plain = launch.order.mounts.empty();

  if (const auto found = std::ranges::find(shelves_, key, &Shelf::key); found != shelves_.end()) {
    shelves_.splice(shelves_.begin(), shelves_, found);
  } else {
    const bool first = std::ranges::count(shelves_, session, &Shelf::session) == 0;
    shelves_.push_front({.key = key, .session = session, .lasts = session && first});
  }

  Shelf& shelf = shelves_.front();
  shelf.last_use = Clock::now();
  const std::int64_t stock = plain || shelf.lasts ? warm_ : std::min<std::int64_t>(warm_, 1);
  while (std::ssize(shelf.runners) < stock) {
    shelf.runners.push_back(Runner::start(launch, *environments_, *tasks_));
  }

  std::size_t passing = 0;
  remove_if([&passing](const Shelf& one) { return !one.lasts && ++passing > kMaxPassingShelves; });
  if (!std::exchange(watching_, true)) {
    tasks_->spawn(remove_idle());
  }
}

void Shelves::clear(const std::string& session) {
  remove_if([&session](const Shelf& shelf) { return shelf.session == session; });
}

Task<> Shelves::remove_idle() {
  while (!shelves_.empty()) {
    co_await sleep_for(std::chrono::minutes(1));
    const Clock::time_point limit = Clock::now() - kIdleLimit;
    remove_if([limit](const Shelf& shelf) { return !shelf.lasts && shelf.last_use < limit; });
  }
  watching_ = false;
}

}  // namespace cloche::python
