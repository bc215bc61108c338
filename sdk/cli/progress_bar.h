// One line on stderr, redrawn as a copy goes on.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace cloche::cli {

class ProgressBar {
 public:
  // If it is not shown, it does nothing.
  ProgressBar(bool shown, std::string_view name, std::int64_t total_bytes);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Cheap enough for every piece.
  void update(std::int64_t done_bytes);
  void finish(std::int64_t done_bytes);

 private:
  using Clock = std::chrono::steady_clock;

  void draw(std::int64_t done_bytes, double fraction) const;

  bool shown_;
  std::string name_;
  std::int64_t total_bytes_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace cloche::cli
