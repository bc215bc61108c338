#include "cloche/clock.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

namespace cloche {

std::int64_t now_ms() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

std::string rfc3339(std::int64_t unix_ms) {
  namespace chrono = std::chrono;
  constexpr std::int64_t kFirst = -62'167'219'200'000;
  constexpr std::int64_t kLast = 253'402'300'799'999;

  const chrono::sys_time<chrono::milliseconds> moment(
      chrono::milliseconds(std::clamp(unix_ms, kFirst, kLast)));
  const auto midnight = chrono::floor<chrono::days>(moment);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss time(moment - midnight);

  std::array<char, 128> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02ld:%02ld:%02ld.%03ldZ",
                static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                static_cast<unsigned>(date.day()), time.hours().count(), time.minutes().count(),
                time.seconds().count(), time.subseconds().count());
  return text.data();
}

}  // namespace cloche
