#include "bench/memory.h"

#include "cloche/files.h"
#include "cloche/text.h"

namespace cloche::bench {

std::vector<pid_t> children_of(pid_t pid) {
  std::vector<pid_t> children;
  for (const auto& thread : std::filesystem::directory_iterator(concat("/proc/", pid, "/task"))) {
    const std::string list = try_read_file(thread.path() / "children").value_or("");
    for (const std::string_view word : split(list, " \n")) {
      children.push_back(static_cast<pid_t>(parse_integer(word).value_or(0)));
    }
  }
  return children;
}

std::vector<pid_t> family_of(pid_t pid) {
  std::vector<pid_t> family{pid};
  for (std::size_t next = 0; next < family.size(); ++next) {
    const std::vector<pid_t> children = children_of(family[next]);
    family.insert(family.end(), children.begin(), children.end());
  }
  return family;
}

double private_mebibytes(const std::vector<pid_t>& processes) {
  std::int64_t kibibytes = 0;
  for (const pid_t pid : processes) {
    const std::string rollup = read_file(concat("/proc/", pid, "/smaps_rollup"));
    for (const std::string_view line : split(rollup, "\n")) {
      if (line.starts_with("Pss_Anon:") || line.starts_with("Pss_Shmem:")) {
        kibibytes += parse_integer(split(line, " ").at(1)).value_or(0);
      }
    }
  }
  return static_cast<double>(kibibytes) / 1024;
}

}  // namespace cloche::bench
