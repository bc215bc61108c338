// The bridge from a C callback to a coroutine: one task waiting for one host operation.
#pragma once

#include <coroutine>
#include <stop_token>
#include <utility>

#include "cloche/error.h"

namespace cloche {

// It is the callback's context, so it stays in place: name it, then await it.
class Suspension {
 public:
  Suspension() = default;
  Suspension(const Suspension&) = delete;
  Suspension& operator=(const Suspension&) = delete;
  ~Suspension() = default;

  // The callback may come before the task has suspended.
  void resume() {
    ended_ = true;
    if (task_) {
      std::exchange(task_, {}).resume();
    }
  }

  auto operator co_await() {
    struct Awaiter : std::suspend_always {
      [[nodiscard]] bool await_ready() const { return self->ended_; }
      void await_suspend(std::coroutine_handle<> task) const { self->task_ = task; }

      Suspension* self;
    };
    return Awaiter{{}, this};
  }

  // For host functions that take a cloche_work_fn.
  static void resume_context(void* context) { static_cast<Suspension*>(context)->resume(); }

 private:
  std::coroutine_handle<> task_;
  bool ended_ = false;
};

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) {
    throw Error(Code::kCancelled, "the operation was cancelled");
  }
}

}  // namespace cloche
