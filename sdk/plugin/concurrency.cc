#include "cloche/concurrency.h"

#include "cloche/host.h"

namespace cloche {

Task<> concurrency_detail::report_failure(Task<> task, std::exception_ptr& first,
                                          std::stop_source others) {
  const std::stop_token stop = co_await ThisStopToken();
  task.start(stop);
  co_await task.finished();

  if (task.error() && !first) {
    first = task.error();
    others.request_stop();
  }
}

Task<> concurrency_detail::fail_after(Duration limit, std::string message) {
  co_await sleep_for(limit);
  throw Error(Code::kInternal, message);
}

Task<> quietly(Task<> work) {
  try {
    co_await work;
  } catch (const Error& error) {
    log(CLOCHE_LOG_DEBUG, error.what());
  }
}

Task<> all_of(std::vector<Task<>> tasks) {
  const std::stop_source stop_all;
  const std::stop_token stop = co_await ThisStopToken();
  const std::stop_callback forward(stop, [&stop_all] { stop_all.request_stop(); });

  std::exception_ptr first_error;
  std::vector<Task<>> branches;
  for (Task<>& task : tasks) {
    branches.push_back(concurrency_detail::report_failure(std::move(task), first_error, stop_all));
    branches.back().start(stop_all.get_token());
  }
  for (Task<>& branch : branches) {
    co_await branch.finished();
  }

  if (first_error) {
    std::rethrow_exception(first_error);
  }
}

// A coroutine that starts at once and frees itself.
struct TaskGroup::Unowned {
  struct promise_type {
    static Unowned get_return_object() { return {}; }
    static std::suspend_never initial_suspend() noexcept { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

TaskGroup::Unowned TaskGroup::run(Id id, Task<> task) {
  const std::stop_source& source = running_[id];
  if (stopping_) {
    source.request_stop();
  }

  task.start(source.get_token());
  co_await task.finished();

  if (task.error() && !source.stop_requested()) {
    if (const Error error = Error::from(task.error()); error.code() != Code::kCancelled) {
      log(CLOCHE_LOG_ERROR, error.what());
    }
  }
  running_.erase(id);
  task_ended_.notify();
}

TaskGroup::Id TaskGroup::spawn(Task<> task) {
  const Id id = ++last_id_;
  run(id, std::move(task));
  return id;
}

void TaskGroup::cancel(Id id) {
  if (const auto found = running_.find(id); found != running_.end()) {
    found->second.request_stop();
  }
}

Task<> TaskGroup::until_idle() {
  while (!running_.empty()) {
    co_await task_ended_.wait();
  }
}

Task<> TaskGroup::stop() {
  stopping_ = true;
  for (auto& [id, source] : running_) {
    source.request_stop();
  }
  co_await shielded(until_idle());
}

Task<> Turnstile::leave() {
  ++free_;
  freed_.notify();
  co_return;
}

Task<> SharedWork::join(std::string key, Task<> work) {
  std::shared_ptr<Progress> progress = under_way_[key];
  if (!progress) {
    progress = under_way_[key] = std::make_shared<Progress>();
    group_->spawn(perform(key, std::move(work), progress));
  }

  while (!progress->done) {
    co_await progress->finished.wait();
  }
  if (progress->error) {
    std::rethrow_exception(progress->error);
  }
}

Task<> SharedWork::perform(std::string key, Task<> work, std::shared_ptr<Progress> progress) {
  try {
    co_await work;
  } catch (...) {
    progress->error = std::current_exception();
  }
  under_way_.erase(key);
  progress->done = true;
  progress->finished.notify();
}

}  // namespace cloche
