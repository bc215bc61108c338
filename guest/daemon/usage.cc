#include "guest/daemon/usage.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "cloche/error.h"
#include "cloche/files.h"
#include "guest/daemon/own_files.h"
#include "guest/daemon/peek.h"

namespace cloche::guest {
namespace {

// Fields of /proc/PID/stat, counted from the one after the name. See proc_pid_stat(5).
constexpr std::size_t kState = 0;
constexpr std::size_t kFlags = 6;
constexpr std::size_t kUserTime = 11;
constexpr std::size_t kSystemTime = 12;
constexpr std::size_t kChildrenUserTime = 13;
constexpr std::size_t kChildrenSystemTime = 14;

constexpr std::int64_t kKernelThreadFlag = 0x200000;

std::optional<std::int64_t> bytes_named(const Path& file, std::string_view name) {
  const std::string text = peek(file);
  const auto words = split(text, " \t\n");
  const auto found = std::ranges::find(words, name);
  if (words.end() - found < 2) {
    return std::nullopt;
  }
  return parse_integer(found[1]).value_or(0) * 1024;
}

// The first counts a page that forks share only once, but takes the right to trace. gVisor has
// only the last.
std::int64_t memory_of(const Path& process) {
  for (const auto& [file, name] :
       {std::pair("smaps_rollup", "Pss_Anon:"), std::pair("status", "RssAnon:"),
        std::pair("status", "VmRSS:")}) {
    if (const auto bytes = bytes_named(process / file, name)) {
      return *bytes;
    }
  }
  return 0;
}

void add_process(const Path& process, wire::Usage& usage, std::int64_t& ticks) {
  const std::string stat = peek(process / "stat");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
  const auto number = [&fields](std::size_t index) {
    return parse_integer(fields[index]).value_or(0);
  };
  if (fields.size() <= kChildrenSystemTime || (number(kFlags) & kKernelThreadFlag) != 0) {
    return;
  }

  // A process that has ended is counted by whoever reaped it.
  ticks += number(kChildrenUserTime) + number(kChildrenSystemTime);
  if (stat.find(" (cloche-guest) ") == std::string::npos) {
    ticks += number(kUserTime) + number(kSystemTime);
    usage.set_processes(usage.processes() + static_cast<int>(fields[kState] != "Z"));
    usage.set_memory_bytes(usage.memory_bytes() + memory_of(process));
  }
}

struct Space {
  std::int64_t used;
  std::int64_t free;
};

Space space_at(const char* path) {
  struct statvfs status{};
  check(::statvfs(path, &status), "measure ", path);
  return {.used = static_cast<std::int64_t>((status.f_blocks - status.f_bfree) * status.f_frsize),
          .free = static_cast<std::int64_t>(status.f_bavail * status.f_frsize)};
}

}  // namespace

wire::Reply measure_usage(const Guest& guest) {
  wire::Reply reply;
  wire::Usage& usage = *reply.mutable_usage();
  usage.set_memory_bytes(space_at("/dev/shm").used);

  std::int64_t ticks = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (parse_integer(entry.path().filename().native())) {
      add_process(entry.path(), usage, ticks);
    }
  }
  usage.set_cpu_ms(ticks * 1000 / ::sysconf(_SC_CLK_TCK));

  const Space disk = space_at("/");
  usage.set_disk_bytes(guest.image_index ? bytes_written(guest) : disk.used);
  usage.set_disk_free_bytes(disk.free);
  return reply;
}

}  // namespace cloche::guest
