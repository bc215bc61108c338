#include "cloche/wait.h"

#include <algorithm>

#include "cloche/host.h"
#include "sdk/plugin/suspension.h"

namespace cloche {
namespace {

// `begin` starts a wait in the host, given the callback and its context.
template <class Begin>
Task<> host_wait(Begin begin) {
  const std::stop_token stop = co_await ThisStopToken();
  throw_if_stopped(stop);

  Suspension suspension;
  const cloche_wake_fn wake = [](void* context, cloche_status) {
    Suspension::resume_context(context);
  };
  const cloche_operation operation = begin(wake, &suspension);
  const std::stop_callback cancel(stop, [operation] { host().cancel(operation); });

  co_await suspension;
  throw_if_stopped(stop);
}

Task<> fd_wait(int fd, cloche_readiness readiness) {
  return host_wait([=](cloche_wake_fn wake, void* context) {
    return host().wait_fd(fd, readiness, wake, context);
  });
}

}  // namespace

Task<> readable(int fd) {
  return fd_wait(fd, CLOCHE_READABLE);
}

Task<> writable(int fd) {
  return fd_wait(fd, CLOCHE_WRITABLE);
}

Task<> sleep_for(Duration duration) {
  const std::chrono::nanoseconds length = std::max(duration, Duration::zero());
  return host_wait([=](cloche_wake_fn wake, void* context) {
    return host().wait_time(length.count(), wake, context);
  });
}

Task<> until_stopped() {
  Signal never;
  co_await never.wait();
}

Task<> yield() {
  Suspension suspension;
  host().post(Suspension::resume_context, &suspension);
  co_await suspension;

  const std::stop_token stop = co_await ThisStopToken();
  throw_if_stopped(stop);
}

Task<> blocking(std::function<void()> work) {
  struct Job {
    std::function<void()>* work;
    std::exception_ptr error;
    Suspension suspension;
  };

  const cloche_work_fn run = [](void* context) {
    auto* job = static_cast<Job*>(context);
    try {
      (*job->work)();
    } catch (...) {
      job->error = std::current_exception();
    }
  };
  const cloche_work_fn finish = [](void* context) {
    static_cast<Job*>(context)->suspension.resume();
  };

  Job job{.work = &work};
  host().run_blocking(run, finish, &job);
  co_await job.suspension;

  if (job.error) {
    std::rethrow_exception(job.error);
  }
}

struct Signal::Waiter {
  void wake() {
    woken = true;
    host().post(Suspension::resume_context, &suspension);
  }

  Suspension suspension;
  bool woken = false;
};

Task<> Signal::wait() {
  const std::stop_token stop = co_await ThisStopToken();
  throw_if_stopped(stop);

  Waiter waiter;
  const auto place = waiters_.insert(waiters_.end(), &waiter);
  const std::stop_callback cancel(stop, [&] {
    if (!waiter.woken) {
      waiters_.erase(place);
      waiter.wake();
    }
  });

  co_await waiter.suspension;
  throw_if_stopped(stop);
}

void Signal::notify() {
  for (Waiter* waiter : std::exchange(waiters_, {})) {
    waiter->wake();
  }
}

}  // namespace cloche
