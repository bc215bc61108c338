#include "plugins/backends/microvm/host_identity.h"

#include "cloche/files.h"
#include "cloche/text.h"

namespace cloche::microvm {
namespace {

std::string read_identity() {
  std::string identity = read_file("/proc/sys/kernel/osrelease");
  const std::string processors = read_file("/proc/cpuinfo");
  for (const std::string_view line :
       split(std::string_view(processors).substr(0, processors.find("\n\n")), "\n")) {
    if (line.starts_with("cpu family") || line.starts_with("model") || line.starts_with("flags")) {
      identity += line;
    }
  }
  return identity;
}

}  // namespace

const std::string& host_identity() {
  static const std::string kIdentity = read_identity();
  return kIdentity;
}

}  // namespace cloche::microvm
