#include "plugins/backends/pool/shelf.h"

#include <algorithm>
#include <thread>

#include "cloche/call.h"
#include "cloche/host.h"

namespace cloche::pool {
namespace {

using namespace std::chrono_literals;

// While half the stock is left, a refill waits for a lull this long, so as not to take the CPU from
// the commands that follow a claim.
constexpr Duration kLull = 20ms;

constexpr Duration kFirstBackoff = 1s;
constexpr Duration kMaxBackoff = 60s;

}  // namespace

Shelf::Shelf(Recipe recipe, Stock stock, Maker& maker, TaskGroup& tasks)
    : recipe_(std::move(recipe)),
      stock_(stock),
      maker_(&maker),
      tasks_(&tasks),
      target_(stock.warm) {
  // Half the cores, so that refilling never crowds out the sandboxes in use.
  const std::int64_t refillers =
      std::min<std::int64_t>(std::max(1U, std::thread::hardware_concurrency() / 2), stock.warm_max);
  for (std::int64_t count = 0; count < refillers; ++count) {
    tasks.spawn(refill());
  }
  tasks.spawn(relax());
}

api::PoolStatus Shelf::status() const {
  return {.shape = recipe_.shape,
          .warm = std::ssize(waiting_),
          .starting = starting_,
          .target = target_,
          .hits = hits_,
          .misses = misses_,
          .error = error_};
}

std::optional<api::Machine> Shelf::take(const std::optional<std::string>& image_digest) {
  while (image_digest && !waiting_.empty() && waiting_.front().image_digest != *image_digest) {
    throw_away_oldest();
  }
  last_demand_ = Clock::now();
  ran_short_.notify();

  if (waiting_.empty()) {
    ++misses_;
    target_ = std::min(target_ + 1, stock_.warm_max);
    target_raised_.notify();
    return std::nullopt;
  }

  ++hits_;
  api::Machine taken = std::move(waiting_.front());
  waiting_.pop_front();
  return taken;
}

Task<> Shelf::refill() {
  for (Duration backoff = kFirstBackoff;;) {
    co_await until_refill_is_due();

    ++starting_;
    try {
      const api::Machine machine = co_await maker_->make_warm(recipe_);
      waiting_.push_back(machine);
      tasks_->spawn(watch(machine));
      error_.reset();
      backoff = kFirstBackoff;
    } catch (const Error& error) {
      if (error.code() == Code::kCancelled) {
        throw;
      }
      error_ = error.what();
      log(CLOCHE_LOG_WARNING, "cannot refill the ", recipe_.shape.backend, " pool: ", error.what());
    }
    --starting_;

    if (error_) {
      co_await sleep_for(std::exchange(backoff, std::min(2 * backoff, kMaxBackoff)));
    }
  }
}

Task<> Shelf::until_refill_is_due() {
  while (true) {
    const Duration until_lull = last_demand_ + kLull - Clock::now();
    if (!is_short()) {
      co_await ran_short_.wait();
    } else if (until_lull > 0s && 2 * std::ssize(waiting_) >= target_) {
      co_await sleep_for(until_lull);
    } else {
      co_return;
    }
  }
}

Task<> Shelf::relax() {
  while (true) {
    if (target_ == stock_.warm) {
      co_await target_raised_.wait();
      continue;
    }

    const Clock::time_point seen = last_demand_;
    co_await sleep_for(stock_.idle);
    if (last_demand_ == seen && starting_ == 0) {
      target_ = (target_ + stock_.warm) / 2;
      while (std::ssize(waiting_) > target_) {
        throw_away_oldest();
      }
    }
  }
}

// Replaces a machine that dies while it waits. A claim leaves this running, since cancelling it
// would cost more than the rest of the claim.
Task<> Shelf::watch(api::Machine machine) {
  const api::MachineHandle handle{.handle = machine.handle};
  const api::MachineEnd end = co_await call(machine.backend, api::backend::kWait, handle);

  if (std::erase_if(waiting_, [&](const api::Machine& one) { return one.id == machine.id; }) > 0) {
    log(CLOCHE_LOG_WARNING, "a warm sandbox ended: ", end.cause);
    ran_short_.notify();
    co_await destroy(machine);
  }
}

void Shelf::throw_away_oldest() {
  tasks_->spawn(destroy(waiting_.front()));
  waiting_.pop_front();
}

}  // namespace cloche::pool
