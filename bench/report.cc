#include "bench/report.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <thread>

#include "cloche/files.h"
#include "sdk/cli/output.h"

namespace cloche::bench {
namespace {

// By nearest rank, so each is a value that was really seen.
Figures figures_of(const Series& series) {
  std::vector<double> sorted = series.samples;
  std::ranges::sort(sorted);
  const auto percentile = [&sorted](std::size_t percent) {
    return sorted.at((sorted.size() * percent + 99) / 100 - 1);
  };
  return {.name = series.name,
          .samples = std::ssize(sorted),
          .p50 = percentile(50),
          .p99 = percentile(99)};
}

std::string three_digits(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), value < 1000 ? "%.3g" : "%.0f", value);
  return text.data();
}

std::vector<std::string> row_of(const Result& result) {
  const auto amount = [&result](double value) {
    return concat(three_digits(value), " ", result.unit);
  };

  std::string target;
  if (result.target) {
    target = concat(result.baseline ? three_digits(*result.target) : amount(*result.target),
                    result.met == true ? " met" : " MISSED");
  }
  return {result.backend,
          result.measure.name,
          amount(result.measure.p50),
          amount(result.measure.p99),
          result.pool_misses ? concat(*result.pool_misses, "/", result.measure.samples) : "",
          result.baseline ? concat(result.baseline->name, ", ", amount(result.baseline->p50)) : "",
          result.ratio ? three_digits(*result.ratio) : "",
          target};
}

}  // namespace

Result compare(std::string backend, const Series& measure, const Series* baseline,
               std::optional<double> target) {
  Result result{.backend = std::move(backend),
                .unit = measure.unit,
                .measure = figures_of(measure),
                .pool_misses = measure.pool_misses,
                .target = target};
  if (baseline != nullptr) {
    result.baseline = figures_of(*baseline);
    result.ratio = result.measure.p50 / result.baseline->p50;
  }
  if (target) {
    result.met = result.ratio.value_or(result.measure.p50) <= *target;
  }
  return result;
}

std::string describe_host() {
  const std::string processors = read_file("/proc/cpuinfo");
  const auto lines = split(processors, "\n");
  const auto model =
      std::ranges::find_if(lines, [](auto line) { return line.starts_with("model name"); });

  return concat(model == lines.end() ? "unknown CPU" : trim(model->substr(model->find(':') + 1)),
                ", ", std::thread::hardware_concurrency(), " cores, Linux ",
                trim(read_file("/proc/sys/kernel/osrelease")),
                ::geteuid() == 0 ? ", as root" : ", as an ordinary user");
}

void print_report(const Report& report) {
  cli::print_line("host: " + report.host);
  if (report.accelerator) {
    cli::print_line("accelerator: " + *report.accelerator);
  }
  for (const auto& [backend, reason] : report.skipped) {
    cli::print_line(concat("skipped ", backend, ": ", reason));
  }

  std::vector<std::vector<std::string>> rows{
      {}, {"BACKEND", "MEASURE", "P50", "P99", "POOL MISSES", "BASELINE", "RATIO", "AT MOST"}};
  std::ranges::transform(report.results, std::back_inserter(rows), row_of);
  cli::print_table(rows);
}

}  // namespace cloche::bench
