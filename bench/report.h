// Samples, and what is made of them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "bench/report.schema.h"

namespace cloche::bench {

struct Series {
  // Adds how long `work` takes, in milliseconds.
  template <class Work>
  void time(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    samples.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count());
  }

  std::string name;
  std::string unit = "ms";
  std::vector<double> samples;
  std::optional<std::int64_t> pool_misses;
};

// `baseline` may be null.
Result compare(std::string backend, const Series& measure, const Series* baseline,
               std::optional<double> target);

std::string describe_host();

void print_report(const Report& report);

}  // namespace cloche::bench
