// What is measured. In each round a measure and its baseline take turns, so both meet the same
// noise.
#pragma once

#include "bench/report.h"

namespace cloche::bench {

void measure_namespace(int rounds, Report& report);
void measure_microvm(int rounds, Report& report);

}  // namespace cloche::bench
