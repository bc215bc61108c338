// The node's one event loop, and its worker threads. This is the only door to Asio, which is too
// slow to compile everywhere. The functions are those of cloche_host, with the same rules.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "cloche/abi/plugin.h"

namespace cloche::core {

class EventLoop {
 public:
  // The thread that makes the loop is the one that runs it.
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  void run_until(const std::function<bool()>& done);
  [[nodiscard]] bool is_this_thread() const;

  // Calls and waits share one series of numbers.
  cloche_operation next_operation() { return ++last_operation_; }

  cloche_operation wait_fd(int fd, cloche_readiness readiness, cloche_wake_fn on_wake,
                           void* context);
  cloche_operation wait_time(std::chrono::nanoseconds length, cloche_wake_fn on_wake,
                             void* context);
  void cancel(cloche_operation wait);

  void post(std::function<void()> work);
  void run_blocking(cloche_work_fn work, cloche_work_fn on_done, void* context);

 private:
  struct State;

  std::unique_ptr<State> state_;
  cloche_operation last_operation_ = 0;
};

}  // namespace cloche::core
