// The core's side of api/plugin.h: the loop, the router and the log behind one table of functions.
#pragma once

#include "cloche/task.h"
#include "core/host/event_loop.h"
#include "core/host/router.h"

namespace cloche::core {

// The table has no context pointer, so a process has one Host at a time. While it exists, the
// core's own code can use the plugin kit.
class Host {
 public:
  Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  // Runs the loop until `task` has ended.
  template <class T>
  T run(Task<T> task) {
    task.start({});
    loop_.run_until([&task] { return task.done(); });
    return task.result();
  }

  EventLoop& loop() { return loop_; }
  Router& router() { return router_; }

 private:
  EventLoop loop_;
  Router router_{loop_};
};

}  // namespace cloche::core
