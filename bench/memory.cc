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

double resident_mebibytes(pid_t pid) {
  return mebibytes_in(pid, "status", "VmRSS:");
}

double peak_mebibytes(pid_t pid) {
  return mebibytes_in(pid, "status", "VmHWM:");
}

}  // namespace cloche::bench
