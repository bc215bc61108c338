#include "core/host/event_loop.h"

#include <optional>
#include <thread>
#include <unordered_map>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

namespace cloche::core {
namespace {

namespace asio = boost::asio;

using Executor = asio::io_context::executor_type;
using Descriptor = asio::posix::basic_stream_descriptor<Executor>;
using Timer = asio::steady_timer::rebind_executor<Executor>::other;

// Workers mostly wait for the disk or for a program to start, so cores are not the measure.
constexpr std::size_t kWorkers = 8;

}  // namespace

struct EventLoop::State {
  struct Wait {
    cloche_wake_fn on_wake = nullptr;
    void* context = nullptr;
    asio::cancellation_signal cancellation;
    std::optional<Timer> timer;
    int fd = -1;
  };

  // Asio watches a descriptor only while somebody waits for it, since its owner may close it at any
  // other time.
  struct Watch {
    std::optional<Descriptor> descriptor;
    int waits = 0;
  };

  Wait& begin(cloche_operation operation, cloche_wake_fn on_wake, void* context) {
    Wait& wait = waits[operation];
    wait.on_wake = on_wake;
    wait.context = context;
    return wait;
  }

  void end(cloche_operation operation, bool cancelled) {
    const auto ended = waits.extract(operation);
    const Wait& wait = ended.mapped();

    if (const auto watch = watches.find(wait.fd);
        watch != watches.end() && --watch->second.waits == 0) {
      watch->second.descriptor->release();
      watches.erase(watch);
    }
    wait.on_wake(wait.context, cancelled ? CLOCHE_FAILED : CLOCHE_OK);
  }

  auto handler(cloche_operation operation, Wait& wait) {
    return asio::bind_cancellation_slot(wait.cancellation.slot(),
                                        [this, operation](boost::system::error_code error) {
                                          end(operation, error == asio::error::operation_aborted);
                                        });
  }

  std::thread::id thread = std::this_thread::get_id();
  asio::io_context io{1};
  asio::executor_work_guard<Executor> keep_running{io.get_executor()};
  std::unordered_map<cloche_operation, Wait> waits;
  std::unordered_map<int, Watch> watches;
  asio::thread_pool workers{kWorkers};
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() {
  state_->workers.join();
}

void EventLoop::run_until(const std::function<bool()>& done) {
  while (!done()) {
    state_->io.run_one();
  }
}

bool EventLoop::is_this_thread() const {
  return state_->thread == std::this_thread::get_id();
}

cloche_operation EventLoop::wait_fd(int fd, cloche_readiness readiness, cloche_wake_fn on_wake,
                                    void* context) {
  const cloche_operation operation = next_operation();
  State::Wait& wait = state_->begin(operation, on_wake, context);
  wait.fd = fd;

  // If this fails the wait ends at once, and the caller's own read or write meets the cause.
  State::Watch& watch = state_->watches[fd];
  if (watch.waits++ == 0) {
    boost::system::error_code error;
    std::ignore = watch.descriptor.emplace(state_->io.get_executor()).assign(fd, error);
  }

  watch.descriptor->async_wait(
      readiness == CLOCHE_READABLE ? Descriptor::wait_read : Descriptor::wait_write,
      state_->handler(operation, wait));
  return operation;
}

cloche_operation EventLoop::wait_time(std::chrono::nanoseconds length, cloche_wake_fn on_wake,
                                      void* context) {
  const cloche_operation operation = next_operation();
  State::Wait& wait = state_->begin(operation, on_wake, context);
  wait.timer.emplace(state_->io.get_executor(), length)
      .async_wait(state_->handler(operation, wait));
  return operation;
}

void EventLoop::cancel(cloche_operation wait) {
  if (const auto found = state_->waits.find(wait); found != state_->waits.end()) {
    found->second.cancellation.emit(asio::cancellation_type::terminal);
  }
}

void EventLoop::post(std::function<void()> work) {
  asio::post(state_->io, std::move(work));
}

void EventLoop::run_blocking(cloche_work_fn work, cloche_work_fn on_done, void* context) {
  asio::post(state_->workers, [this, work, on_done, context] {
    work(context);
    post([on_done, context] { on_done(context); });
  });
}

}  // namespace cloche::core
