#include "plugins/backends/microvm/host_identity.h"

#include <algorithm>
#include <array>

#include "cloche/files.h"
#include "cloche/text.h"

namespace cloche::microvm {
namespace {

constexpr std::array kInstructionSets{
    "abm", "adx",    "aes",    "amx",    "avx", "bmi", "f16c", "fma",  "gfni",    "movbe", "pclmul",
    "pku", "popcnt", "rdrand", "rdseed", "sha", "sse", "ssse", "vaes", "vpclmul", "xsave"};

// Those lines about the first processor that start with one of `labels`.
std::string processor_lines(std::initializer_list<std::string_view> labels) {
  const std::string processors = read_file("/proc/cpuinfo");
  std::string lines;
  for (const std::string_view line :
       split(std::string_view(processors).substr(0, processors.find("\n\n")), "\n")) {
    if (std::ranges::any_of(labels, [line](auto label) { return line.starts_with(label); })) {
      lines += line;
    }
  }
  return lines;
}

std::string read_instruction_sets() {
  const std::string maker = processor_lines({"vendor_id"});
  std::string sets(trim(std::string_view(maker).substr(maker.find(':') + 1)));

  const std::string flags = processor_lines({"flags"});
  for (const std::string_view flag : split(flags, " ")) {
    if (std::ranges::any_of(kInstructionSets, [flag](auto set) { return flag.starts_with(set); })) {
      sets += concat(" ", flag);
    }
  }
  return sets;
}

}  // namespace

const std::string& instruction_sets() {
  static const std::string kSets = read_instruction_sets();
  return kSets;
}

const std::string& host_identity() {
  static const std::string kIdentity =
      read_file("/proc/sys/kernel/osrelease") + processor_lines({"cpu family", "model", "flags"});
  return kIdentity;
}

}  // namespace cloche::microvm
