// The suites. Each adds its results for one backend, or throws kUnsupported if that cannot run
// here.
#pragma once

#include <string>

#include "bench/report.h"

namespace cloche::bench {

struct Plan {
  int rounds;
  std::int64_t mebibytes;  // Of a bulk transfer.
};

void measure_starts(const std::string& backend, Plan plan, Report& report);
void measure_snapshots(const std::string& backend, Plan plan, Report& report);
void measure_python(const std::string& backend, Plan plan, Report& report);
void measure_egress(const std::string& backend, Plan plan, Report& report);
void measure_transfers(const std::string& backend, Plan plan, Report& report);
void measure_cluster(const std::string& backend, Plan plan, Report& report);
void measure_load(const std::string& backend, Plan plan, Report& report);
void measure_boots(const std::string& backend, Plan plan, Report& report);
void measure_images(const std::string& backend, Plan plan, Report& report);

// All that is measured of that backend.
void measure_containers(Plan plan, Report& report);

template <class Work>
void repeat(int count, Work work) {
  for (int done = 0; done < count; ++done) {
    work();
  }
}

}  // namespace cloche::bench
