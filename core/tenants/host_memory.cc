#include "core/tenants/host_memory.h"

#include <algorithm>

#include "cloche/files.h"
#include "cloche/text.h"

namespace cloche::core {
namespace {

constexpr auto kFreshness = std::chrono::milliseconds(100);

std::int64_t meminfo_mb(std::string_view label) {
  const std::string text = read_file("/proc/meminfo");
  const std::vector<std::string_view> words = split(text, " \n");
  const auto found = std::ranges::find(words, label);
  return words.end() - found > 1 ? parse_integer(*std::next(found)).value_or(0) >> 10 : 0;
}

std::int64_t lowest_limit_mb(const Path& root, Path group, const char* file, std::int64_t most) {
  for (bool more = true; more; group = group.parent_path()) {
    const std::string limit = try_read_file(root / group / file).value_or("");
    most = std::min(most, parse_integer(trim(limit)).value_or(INT64_MAX) >> 20);
    more = !group.empty();
  }
  return most;
}

std::int64_t measure_total_mb() {
  std::int64_t total = meminfo_mb("MemTotal:");
  const std::string groups = try_read_file("/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(groups, "\n")) {
    const Path group = line.substr(line.find('/') + 1);
    if (line.starts_with("0::")) {
      total = lowest_limit_mb("/sys/fs/cgroup", group, "memory.max", total);
    } else if (line.find(":memory:") != std::string_view::npos) {
      total = lowest_limit_mb("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", total);
    }
  }
  return total;
}

}  // namespace

HostMemory::HostMemory() : total_mb_(measure_total_mb()) {}

std::int64_t HostMemory::available_mb() {
  if (Clock::now() > measured_ + kFreshness) {
    available_mb_ = meminfo_mb("MemAvailable:");
    measured_ = Clock::now();
  }
  return available_mb_;
}

}  // namespace cloche::core
