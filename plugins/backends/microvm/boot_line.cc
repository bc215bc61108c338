#include "plugins/backends/microvm/boot_line.h"

#include <chrono>
#include <cmath>
#include <thread>

namespace cloche::microvm {
namespace {

// A panic ends the VMM, whose last output then tells why.
constexpr const char* kCommandLine = "console=ttyS0 quiet panic=-1 audit=0 cryptomgr.notests";

constexpr const char* kWhenEmulated =
    " tsc=reliable no_timer_check"
    // The emulated CPU does not speculate.
    " mitigations=off"
    // QEMU keeps translated code by virtual address, so every exec would translate libc anew.
    " norandmaps"
    // Clearing each buffer is as slow as filling it. The guest's kernel is not what confines it.
    " init_on_alloc=0"
    // For the daemon alone. The memcpy that glibc would choose is several times slower to emulate.
    " GLIBC_TUNABLES=glibc.cpu.hwcaps=Fast_Unaligned_Copy";

// An emulated guest sees the host's time stamp counter, but hangs trying to measure it.
std::int64_t measure_tsc_khz() {
  const auto start = std::chrono::steady_clock::now();
  const std::uint64_t first = __builtin_ia32_rdtsc();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));

  const std::chrono::duration<double, std::milli> elapsed =
      std::chrono::steady_clock::now() - start;
  return std::llround(static_cast<double>(__builtin_ia32_rdtsc() - first) / elapsed.count());
}

}  // namespace

std::string kernel_command_line(Accelerator accelerator) {
  if (accelerator == Accelerator::kKvm) {
    return kCommandLine;
  }

  return concat(kCommandLine, " tsc_early_khz=", measure_tsc_khz(), kWhenEmulated);
}

}  // namespace cloche::microvm
