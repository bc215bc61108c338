// E2B keeps a history of what a sandbox has used. Cloche keeps none, and measures when it is asked.
#include <algorithm>
#include <cmath>

#include "cloche/api/usage.h"
#include "cloche/clock.h"
#include "plugins/transports/e2b/control.h"
#include "plugins/transports/e2b/labels.h"

namespace cloche::e2b {
namespace {

// The use of the CPU is the difference between two readings. The guest counts it in ticks of 10 ms.
constexpr auto kSpan = std::chrono::milliseconds(200);

// A range that ends "now" ended a moment ago.
constexpr std::int64_t kLeewaySeconds = 5;

constexpr std::int64_t kMebibyte = std::int64_t{1} << 20;

bool asks_about_now(const Request& request) {
  const std::int64_t now = now_ms() / 1000;
  return request.integer_parameter("start").value_or(now) <= now &&
         request.integer_parameter("end").value_or(now) >= now - kLeewaySeconds;
}

Task<Metric> measure(const Box& box, const api::Sandbox& sandbox) {
  const std::int64_t time = now_ms();
  const api::Usage before = co_await box.observe(api::usage::kGet, kNothing);
  const Clock::time_point start = Clock::now();
  co_await sleep_for(kSpan);
  const api::Usage after = co_await box.observe(api::usage::kGet, kNothing);

  const std::chrono::duration<double> available = (Clock::now() - start) * sandbox.cpus;
  const double share = (after.cpu_seconds - before.cpu_seconds) / available.count();
  co_return Metric{.timestamp = rfc3339(time),
                   .timestamp_unix = time / 1000,
                   .cpu_count = sandbox.cpus,
                   .cpu_used_pct = std::round(std::clamp(share, 0.0, 1.0) * 10000) / 100,
                   .mem_used = after.memory_bytes,
                   .mem_total = sandbox.memory_mb * kMebibyte,
                   .mem_cache = 0,
                   .disk_used = after.disk_bytes,
                   .disk_total = sandbox.disk_mb * kMebibyte};
}

}  // namespace

// Measuring would wake one that is paused.
Task<Answer> measure_sandbox(const Order& order) {
  const Box box = order.box();
  const api::Sandbox sandbox = co_await box.get();

  std::vector<Metric> metrics;
  if (asks_about_now(order.request) && !is_paused(sandbox)) {
    Metric metric = co_await measure(box, sandbox);
    metrics.push_back(std::move(metric));
  }
  co_return Answer{.status = kOk, .json = encode(metrics)};
}

}  // namespace cloche::e2b
