#include "plugins/tools/python/runner.h"

#include <array>
#include <cmath>

#include "cloche/stream.h"

namespace cloche::python {
namespace {

constexpr int kExitTimedOut = 124;
constexpr auto kStartLimit = std::chrono::minutes(2);

// Runners come and go as a script ends. They wait this long, so that its answer goes out first.
constexpr auto kDeference = std::chrono::milliseconds(1);

}  // namespace

Error start_failure(std::int64_t exit_code, std::string_view complaint) {
  return {
      Code::kUnsupported,
      concat("cannot start Python in the sandbox (exit code ", exit_code, "): ", trim(complaint),
             "; the operator can choose another --image, ", "--python-version or --memory")};
}

std::string Launch::key() const {
  return concat(encode(order), python, encode(versions));
}

std::shared_ptr<Runner> Runner::start(Launch launch, const Environments& environments,
                                      TaskGroup& tasks) {
  auto runner = std::make_shared<Runner>();
  runner->tasks_ = &tasks;
  runner->life_ = tasks.spawn(live(runner, std::move(launch), environments));
  return runner;
}

Task<> Runner::live(std::shared_ptr<Runner> self, Launch launch, const Environments& environments) {
  try {
    co_await self->set_up_and_serve(launch, environments);
  } catch (const Error& error) {
    self->failure_ = error;
  }
  self->ended_ = true;
  self->changed_.notify();

  // Until then, its output folder may be wanted.
  if (self->box_) {
    co_await and_then(until_stopped(), self->clear_away());
  }
}

Task<> Runner::clear_away() const {
  co_await sleep_for(kDeference);
  co_await box().discard();
}

Task<> Runner::set_up_and_serve(const Launch& launch, const Environments& environments) {
  co_await sleep_for(kDeference);
  const tools::Box& box = box_.emplace(co_await tools::Box::create(launch.order));
  co_await environments.push_modules(box);

  Fds theirs;
  input_ = open_channel(theirs);
  output_ = open_channel(theirs);
  errors_ = open_channel(theirs);
  const api::Command command{.argv = {launch.python, "-u",
                                      concat(kModuleFolder, "/cloche_script.py"),
                                      launch.order.context.output_folder}};

  // While this waits, the sandbox does not expire.
  Task<> python = keep(box.operate(api::commands::kExec, command, std::move(theirs)), result_);
  co_await guarded(all_of(std::move(python),
                          within(kStartLimit, "Python did not start in time", await_greeting())),
                   fail_when_killed());
}

Task<> Runner::await_greeting() {
  std::array<char, 1> greeting{};
  ready_ = co_await read_exactly(output_.get(), greeting);
  changed_.notify();
}

Task<> Runner::until_ready() {
  while (!ready_ && !ended_) {
    co_await changed_.wait();
  }
  if (failure_) {
    throw Error(*failure_);
  }
  if (!ready_) {
    const std::string complaint = co_await read_tail(errors_.get(), kComplaintBytes);
    throw start_failure(result_.exit_code, complaint);
  }
}

Task<api::CommandResult> Runner::run(Action action, std::string script, double timeout_seconds,
                                     tools::Output& output) {
  const Clock::time_point start = Clock::now();
  std::string request = concat(static_cast<char>(action), without_byte_order_mark(script));
  co_await guarded(all_of(feed(std::move(request)), output.read_from(output_.get(), errors_.get()),
                          until_ended()),
                   kill_after(timeout_seconds));

  if (failure_ && killed_) {
    result_ = {.outcome = api::Outcome::kTimedOut, .exit_code = kExitTimedOut};
  } else if (failure_) {
    throw Error(*failure_);
  }

  const std::chrono::duration<double, std::micro> elapsed = Clock::now() - start;
  result_.duration_ms = std::round(elapsed.count()) / 1000;
  output.fill(result_);
  co_return result_;
}

Task<> Runner::feed(std::string request) {
  co_await write_all(input_.get(), request);
  input_.close();
}

Task<> Runner::until_ended() {
  while (!ended_) {
    co_await changed_.wait();
  }
}

// Python started long ago, so the guest's own timeout is of no use.
Task<> Runner::kill_after(double timeout_seconds) {
  co_await sleep_for(seconds(timeout_seconds));
  killed_ = true;
  changed_.notify();
}

Task<> Runner::fail_when_killed() {
  while (!killed_) {
    co_await changed_.wait();
  }
  throw Error(Code::kCancelled, "the script timed out");
}

}  // namespace cloche::python
