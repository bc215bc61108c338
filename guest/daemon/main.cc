// cloche-guest: PID 1 and the daemon of every sandbox. It is static, and needs nothing of the
// image.
//
//   cloche-guest vm
//   cloche-guest probe
//   cloche-guest namespace SHM_BYTES DATA_LIMIT_BYTES_OR_EMPTY [MOUNT_TARGET...]
//   cloche-guest container gvisor|any writes|reads DATA_LIMIT_BYTES_OR_EMPTY
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <span>

#include "cloche/error.h"
#include "guest/daemon/init.h"
#include "libs/frames/frames.h"

namespace cloche::guest {
namespace {

Guest boot(std::span<char*> arguments) {
  if (::getpid() == 1 && arguments.size() > 3 && arguments[1] == std::string_view("namespace")) {
    return boot_namespace(parse_integer(arguments[2]).value_or(0), parse_integer(arguments[3]),
                          arguments.subspan(4));
  }

  if (::getpid() == 1 && arguments.size() == 5 && arguments[1] == std::string_view("container")) {
    return boot_container({.needs_gvisor = arguments[2] == std::string_view("gvisor"),
                           .writes_to_host = arguments[3] == std::string_view("writes"),
                           .data_limit = parse_integer(arguments[4])});
  }

  // The kernel puts first whatever words of its command line it does not know.
  const std::string_view mode = ::getpid() == 1 ? arguments.back() : "";
  if (mode == "probe") {
    power_off(kProbeAnswer);
  }
  if (mode == "vm") {
    try {
      return boot_vm();
    } catch (const std::exception& error) {
      power_off(error.what());
    }
  }
  throw Error(Code::kInvalidArgument,
              "only a backend can start this program, as a sandbox's PID 1");
}

}  // namespace
}  // namespace cloche::guest

int main(int argc, char** argv) {
  try {
    ::umask(022);
    ::prctl(PR_SET_NAME, "cloche-guest");
    cloche::guest::Guest guest = cloche::guest::boot({argv, static_cast<std::size_t>(argc)});

    cloche::check(::prctl(PR_SET_DUMPABLE, 0), "forbid tracing");
    cloche::guest::run_init(guest);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cloche-guest: %s\n", error.what());
    return 1;
  }
}
