#include "bench/memory.h"

#include "cloche/files.h"
#include "cloche/text.h"

namespace cloche::bench {
namespace {

// A line of a file in /proc/PID that counts in KiB.
double mebibytes_in(pid_t pid, const char* file, std::string_view label) {
  const std::string text = read_file(concat("/proc/", pid, "/", file));
  for (const std::string_view line : split(text, "\n")) {
    if (line.starts_with(label)) {
      return static_cast<double>(parse_integer(split(line, " \t").at(1)).value_or(0)) / 1024;
    }
  }
  return 0;
}

}  // namespace

double private_mebibytes(const std::vector<pid_t>& processes) {
  double total = 0;
  for (const pid_t pid : processes) {
    total += mebibytes_in(pid, "smaps_rollup", "Pss_Anon:") +
             mebibytes_in(pid, "smaps_rollup", "Pss_Shmem:");
  }
  return total;
}

double guest_mebibytes(pid_t vmm) {
  const std::string text = read_file(concat("/proc/", vmm, "/smaps"));
  std::int64_t size = 0;
  std::pair<std::int64_t, std::int64_t> largest;  // Its size, and how much of that is resident.
  for (const std::string_view line : split(text, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    if (words.at(0) == "Size:") {
      size = parse_integer(words.at(1)).value_or(0);
    } else if (words.at(0) == "Rss:") {
      largest = std::max(largest, {size, parse_integer(words.at(1)).value_or(0)});
    }
  }
  return static_cast<double>(largest.second) / 1024;
}

double resident_mebibytes(pid_t pid) {
  return mebibytes_in(pid, "status", "VmRSS:");
}

double peak_mebibytes(pid_t pid) {
  return mebibytes_in(pid, "status", "VmHWM:");
}

}  // namespace cloche::bench
