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

Shelf::Shelf(api::Shape shape, Maker& maker, TaskGroup& tasks)
    : recipe_{.shape = std::move(shape)}, maker_(&maker), tasks_(&tasks) {
  // Half the cores, so that refilling never crowds out the sandboxes in use.
  for (unsigned count = std::max(1U, std::thread::hardware_concurrency() / 2); count > 0; --count) {
    tasks.spawn(refill());
  }
  tasks.spawn(relax());
}

void Shelf::retune(std::vector<std::vector<std::string>> warmup, Stock stock) {
  is_retired_ = false;
  stock_ = stock;
  target_ = stock.warm;
  if (std::exchange(recipe_.warmup, std::move(warmup)) != recipe_.warmup) {
    start_anew();
  }
  trim();
}

void Shelf::retire() {
  retune({}, Stock());
  is_retired_ = true;
}

void Shelf::pause(bool paused) {
  is_paused_ = paused;
  trim();
}

api::PoolStatus Shelf::status() const {
  return {.shape = recipe_.shape,
          .warm = std::ssize(waiting_),
          .starting = starting_,
          .target = wanted(),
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
    last_miss_ = last_demand_;
    target_ = std::min(target_ + 1, stock_.warm_max);
    target_raised_.notify();
    return std::nullopt;
  }

  ++hits_;
  api::Machine taken = std::move(waiting_.front());
  waiting_.pop_front();
  return taken;
}

void Shelf::change_shape(api::Shape shape) {
  if (std::exchange(recipe_.shape, std::move(shape)) != recipe_.shape) {
    start_anew();
  }
}

Task<> Shelf::refill() {
  for (Duration backoff = kFirstBackoff;;) {
    co_await until_refill_is_due();

    ++starting_;
    co_await add_one();
    --starting_;

    if (error_) {
      const Duration delay = std::exchange(backoff, std::min(2 * backoff, kMaxBackoff));
      co_await quietly(within(delay, "", until_recipe_changes(recipe_)));
    } else {
      backoff = kFirstBackoff;
    }
  }
}

Task<> Shelf::add_one() {
  const Recipe recipe = recipe_;

  // While creates find the shelf empty, a machine would not wait long enough to gain by rehearsing.
  const bool is_starved = Clock::now() < last_miss_ + kLull;
  try {
    const api::Machine machine = co_await maker_->make_warm(recipe, !is_starved);
    if (recipe == recipe_ && std::ssize(waiting_) < wanted()) {
      waiting_.push_back(machine);
      tasks_->spawn(watch(machine));
    } else {
      tasks_->spawn(destroy(machine));
    }
    error_.reset();
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    if (recipe == recipe_) {
      error_ = error.what();
      log(CLOCHE_LOG_WARNING, "cannot refill the ", recipe.shape.backend, " pool: ", error.what());
    }
  }
}

Task<> Shelf::until_recipe_changes(Recipe recipe) {
  while (recipe_ == recipe) {
    co_await ran_short_.wait();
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
      trim();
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

void Shelf::trim() {
  while (std::ssize(waiting_) > wanted()) {
    throw_away_oldest();
  }
  ran_short_.notify();
}

void Shelf::start_anew() {
  while (!waiting_.empty()) {
    throw_away_oldest();
  }
  error_.reset();
  ran_short_.notify();
}

void Shelf::throw_away_oldest() {
  tasks_->spawn(destroy(waiting_.front()));
  waiting_.pop_front();
}

}  // namespace cloche::pool
