// The things that a task can wait for. All but blocking() end with kCancelled when it is stopped.
#pragma once

#include <chrono>
#include <functional>
#include <list>

#include "cloche/task.h"

namespace cloche {

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;

inline Duration seconds(double count) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(count));
}

Task<> readable(int fd);
Task<> writable(int fd);
Task<> sleep_for(Duration duration);
Task<> until_stopped();

// Lets everything else that is ready run first.
Task<> yield();

// Runs `work` on a worker thread, to its end. What it throws is thrown here.
Task<> blocking(std::function<void()> work);

// Wakes tasks that wait for a change: `while (!condition) co_await changed.wait();`
class Signal {
 public:
  Task<> wait();

  // The waiters resume later, on the loop. The signal may be destroyed before they do.
  void notify();

 private:
  struct Waiter;

  std::list<Waiter*> waiters_;
};

}  // namespace cloche
