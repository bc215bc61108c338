#include "guest/daemon/devices.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <set>
#include <thread>

#include "cloche/error.h"
#include "cloche/files.h"

namespace cloche::guest {
namespace {

namespace fs = std::filesystem;

void load_modules() {
  const fs::directory_iterator listing("/modules");
  const std::set<Path> in_order(begin(listing), end(listing));
  for (const Path& module : in_order) {
    check(::syscall(SYS_finit_module, open_file(module, O_RDONLY).get(), "", 0), "load ", module);
    fs::remove(module);
  }
}

}  // namespace

void bring_up_devices() {
  ::mkdir("/dev", 0755);
  check(::mount("devtmpfs", "/dev", "devtmpfs", MS_NOSUID, nullptr), "mount /dev");
  load_modules();
}

// The port appears some time after its driver has loaded, and can be opened a moment after that.
// No event marks that moment.
Fd open_serial_port() {
  while (true) {
    for (const fs::directory_entry& device : fs::directory_iterator("/dev")) {
      if (device.path().filename().native().starts_with("vport")) {
        if (Fd port(::open(device.path().c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)); port) {
          return port;
        }
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// Nothing tells when the driver has heard.
void await_medium(const std::string& device) {
  constexpr int kMaxWaits = 10'000;
  const Fd drive = open_file(device, O_RDONLY);
  for (int waits = 0; waits < kMaxWaits && ::lseek(drive.get(), 0, SEEK_END) == 0; ++waits) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace cloche::guest
