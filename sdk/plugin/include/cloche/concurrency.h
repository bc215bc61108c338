// Running tasks side by side. No combinator returns while a task that it started still runs, so
// tasks may borrow from their parent's frame.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cloche/error.h"
#include "cloche/task.h"
#include "cloche/wait.h"

namespace cloche {

namespace concurrency_detail {

// Runs `task`. If it is the first to fail, keeps its error and stops `others`.
Task<> report_failure(Task<> task, std::exception_ptr& first, std::stop_source others);

Task<> fail_after(Duration limit, std::string message);

}  // namespace concurrency_detail

// Runs `work`, with `guard` beside it for as long as it takes. If the guard throws, the work is
// stopped and fails with the guard's error. Work that never waits never starts the guard.
template <class T>
Task<T> guarded(Task<T> work, Task<> guard) {
  const std::stop_source stop_work;
  const std::stop_token stop = co_await ThisStopToken();
  const std::stop_callback forward(stop, [&stop_work] { stop_work.request_stop(); });

  work.start(stop_work.get_token());
  if (!work.done()) {
    std::exception_ptr objection;
    const std::stop_source stop_guard;
    Task<> watch = concurrency_detail::report_failure(std::move(guard), objection, stop_work);
    watch.start(stop_guard.get_token());

    co_await work.finished();
    const bool overruled = objection && work.error();
    stop_guard.request_stop();
    co_await watch.finished();

    if (overruled) {
      std::rethrow_exception(objection);
    }
  }
  co_return work.result();
}

// Fails with kInternal and `message` if `work` takes longer than `limit`.
template <class T>
Task<T> within(Duration limit, std::string message, Task<T> work) {
  return guarded(std::move(work), concurrency_detail::fail_after(limit, std::move(message)));
}

// Runs `work` to its end even if the awaiter has been stopped. For cleaning up.
template <class T>
Task<T> shielded(Task<T> work) {
  work.start({});
  co_await work.finished();
  co_return work.result();
}

// Runs `work`, and if it fails or is stopped, `undo` before the error goes on.
template <class T>
Task<T> or_undo(Task<T> work, Task<> undo) {
  const std::stop_token stop = co_await ThisStopToken();
  work.start(stop);
  co_await work.finished();

  if (work.error()) {
    undo.start({});
    co_await undo.finished();
  }
  co_return work.result();
}

// Runs `work`, and then `clean_up`, however the work has ended.
template <class T>
Task<T> and_then(Task<T> work, Task<> clean_up) {
  const std::stop_token stop = co_await ThisStopToken();
  work.start(stop);
  co_await work.finished();

  clean_up.start({});
  co_await clean_up.finished();
  co_return work.result();
}

// For work whose failure is no news, and goes only to the debug log.
Task<> quietly(Task<> work);

// Waits for all. The first failure stops the rest, and is the one thrown.
Task<> all_of(std::vector<Task<>> tasks);

template <class... More>
Task<> all_of(Task<> first, More... more) {
  std::vector<Task<>> tasks;
  tasks.push_back(std::move(first));
  (tasks.push_back(std::move(more)), ...);
  return all_of(std::move(tasks));
}

// Owns tasks that nobody awaits, and logs their failures. Await stop() before destroying it.
class TaskGroup {
 public:
  using Id = std::uint64_t;

  // The task runs at once, up to its first wait.
  Id spawn(Task<> task);

  // Does nothing if the task has ended.
  void cancel(Id id);

  Task<> until_idle();

  // Stops every task, now and in future, and waits for them.
  Task<> stop();

 private:
  struct Unowned;

  Unowned run(Id id, Task<> task);

  std::map<Id, std::stop_source> running_;
  Id last_id_ = 0;
  bool stopping_ = false;
  Signal task_ended_;
};

// Lets a few tasks through at a time, and has the others wait.
class Turnstile {
 public:
  explicit Turnstile(std::int64_t places) : free_(places) {}

  template <class T>
  Task<T> run(Task<T> work) {
    while (free_ == 0) {
      co_await freed_.wait();
    }
    --free_;
    co_return co_await and_then(std::move(work), leave());
  }

 private:
  Task<> leave();

  std::int64_t free_;
  Signal freed_;
};

// Slow work that many may ask for at once, such as building an image. It is done once, and goes on
// when those who asked have left.
class SharedWork {
 public:
  explicit SharedWork(TaskGroup& group) : group_(&group) {}

  // Waits for the work under `key`, starting `work` if there is none. Throws what that threw.
  // `work` must own all that it uses.
  Task<> join(std::string key, Task<> work);

 private:
  struct Progress {
    bool done = false;
    std::exception_ptr error;
    Signal finished;
  };

  Task<> perform(std::string key, Task<> work, std::shared_ptr<Progress> progress);

  TaskGroup* group_;
  std::map<std::string, std::shared_ptr<Progress>> under_way_;
};

}  // namespace cloche
