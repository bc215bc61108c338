// The warm machines of one shape, and the tasks that keep them at their target.
//
// The target starts at `warm`. Each miss raises it by one, up to `warm_max`, and each idle period
// takes it halfway back. A machine leaves the shelf once and never returns.
#pragma once

#include <deque>

#include "cloche/api/pool.h"
#include "plugins/backends/pool/maker.h"

namespace cloche::pool {

struct Stock {
  std::int64_t warm = 0;
  std::int64_t warm_max = 0;
  Duration idle{};
};

class Shelf {
 public:
  // Its tasks run in `tasks`, which must be stopped before it is destroyed.
  Shelf(api::Shape shape, Maker& maker, TaskGroup& tasks);

  // It is empty until the first of these. With other commands, all that wait are thrown away.
  void retune(std::vector<std::vector<std::string>> warmup, Stock stock);
  void retire();
  void pause(bool paused);

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] api::PoolStatus status() const;

  // For a template's, which stays empty while the shape has no snapshot. All that wait are thrown
  // away, and so are those that are starting.
  void change_shape(api::Shape shape);
  [[nodiscard]] bool is_idle() const {
    return is_retired_ || (recipe_.shape.template_name && !recipe_.shape.snapshot);
  }

  // Machines of any other image than `image_digest` are thrown away.
  std::optional<api::Machine> take(const std::optional<std::string>& image_digest);

 private:
  Task<> refill();
  Task<> add_one();
  Task<> until_recipe_changes(Recipe recipe);
  Task<> until_refill_is_due();
  Task<> relax();
  Task<> watch(api::Machine machine);
  void throw_away_oldest();
  void trim();
  void start_anew();
  [[nodiscard]] std::int64_t wanted() const { return is_paused_ || is_idle() ? 0 : target_; }
  [[nodiscard]] bool is_short() const { return std::ssize(waiting_) + starting_ < wanted(); }

  Recipe recipe_;
  Stock stock_;
  Maker* maker_;
  TaskGroup* tasks_;

  std::deque<api::Machine> waiting_;
  bool is_retired_ = true;
  bool is_paused_ = false;
  std::int64_t target_ = 0;
  std::int64_t starting_ = 0;
  std::int64_t hits_ = 0;
  std::int64_t misses_ = 0;
  std::optional<std::string> error_;
  Clock::time_point last_demand_;
  Clock::time_point last_miss_;
  Signal ran_short_;
  Signal target_raised_;
};

}  // namespace cloche::pool
