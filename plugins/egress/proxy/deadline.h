// A deadline for a call to a plugin that may not even answer a cancel. within() would wait for it.
#pragma once

#include <memory>

#include "cloche/concurrency.h"

namespace cloche::egress {

namespace deadline_detail {

template <class T>
struct Pending {
  Task<T> work;
  Signal ended;
};

template <class T>
Task<> settle(std::shared_ptr<Pending<T>> pending) {
  const std::stop_token stop = co_await ThisStopToken();
  pending->work.start(stop);
  co_await pending->work.finished();
  pending->ended.notify();
}

inline Task<> abandon(TaskGroup& tasks, TaskGroup::Id id) {
  tasks.cancel(id);
  co_return;
}

}  // namespace deadline_detail

// `work` must own all that it uses, since it may be left to run on in `tasks`.
template <class T>
Task<T> by_deadline(TaskGroup& tasks, double limit_seconds, Task<T> work) {
  using namespace deadline_detail;  // NOLINT(google-build-using-namespace)

  const auto pending = std::make_shared<Pending<T>>(Pending<T>{.work = std::move(work)});
  const TaskGroup::Id id = tasks.spawn(settle(pending));
  if (!pending->work.done()) {
    co_await or_undo(
        within(seconds(limit_seconds), "it did not answer in time", pending->ended.wait()),
        abandon(tasks, id));
  }
  co_return pending->work.result();
}

}  // namespace cloche::egress
