// Task<T>: a coroutine on the node's event loop.
//
// A task starts when it is awaited, and one that needs no I/O finishes without leaving the caller's
// stack. It inherits its awaiter's stop token: once a stop is requested, whatever it waits on
// throws Code::kCancelled. A task that has started must be awaited to its end.
//
// Inside a co_await expression, g++ 12 destroys a braced aggregate or a capturing lambda twice, and
// may evaluate both arms of a conditional. Name such values on the line before.
#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace cloche {

namespace task_detail {

struct PromiseBase {
  struct Finish : std::suspend_always {
    template <class Promise>
    std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> task) noexcept {
      const std::coroutine_handle<> next = task.promise().awaiter;
      return next ? next : std::noop_coroutine();
    }
  };

  static std::suspend_always initial_suspend() noexcept { return {}; }
  static Finish final_suspend() noexcept { return {}; }
  void unhandled_exception() noexcept { error = std::current_exception(); }

  std::stop_token stop;
  std::coroutine_handle<> awaiter;
  std::exception_ptr error;
};

template <class T>
struct Promise : PromiseBase {
  void return_value(T result) { value.emplace(std::move(result)); }

  std::optional<T> value;
};

template <>
struct Promise<void> : PromiseBase {
  static void return_void() {}
};

}  // namespace task_detail

template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : task_detail::Promise<T> {
    Task get_return_object() {
      return Task(std::coroutine_handle<promise_type>::from_promise(*this));
    }
  };

  Task(Task&& other) noexcept : coroutine_(std::exchange(other.coroutine_, {})) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (coroutine_) {
      coroutine_.destroy();
    }
  }

  [[nodiscard]] bool await_ready() const { return false; }

  // Declining to suspend, rather than being resumed, keeps the stack flat in a loop of tasks that
  // finish at once, even in builds without tail calls.
  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> awaiter) {
    start(awaiter.promise().stop);
    coroutine_.promise().awaiter = awaiter;
    return !done();
  }

  T await_resume() { return result(); }

  // The rest is for combinators, which run several tasks at once.

  // Runs until the first wait.
  void start(std::stop_token stop) {
    coroutine_.promise().stop = std::move(stop);
    coroutine_.resume();
  }

  // Awaits the end of a started task, and never throws.
  auto finished() {
    struct Awaiter : std::suspend_always {
      [[nodiscard]] bool await_ready() const { return task.done(); }
      void await_suspend(std::coroutine_handle<> awaiter) { task.promise().awaiter = awaiter; }

      std::coroutine_handle<promise_type> task;
    };
    return Awaiter{{}, coroutine_};
  }

  [[nodiscard]] bool done() const { return coroutine_.done(); }
  [[nodiscard]] const std::exception_ptr& error() const { return coroutine_.promise().error; }

  T result() {
    if (error()) {
      std::rethrow_exception(error());
    }
    if constexpr (!std::is_void_v<T>) {
      return std::move(coroutine_.promise().value).value();
    }
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> coroutine) : coroutine_(coroutine) {}

  std::coroutine_handle<promise_type> coroutine_;
};

// `co_await ThisStopToken()` gives the stop token of the running task.
class ThisStopToken : public std::suspend_always {
 public:
  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> task) {
    stop_ = task.promise().stop;
    return false;
  }

  std::stop_token await_resume() { return std::move(stop_); }

 private:
  std::stop_token stop_;
};

}  // namespace cloche
