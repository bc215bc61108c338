#include "plugins/backends/microvm/kernel.h"

#include <cmath>

#include "cloche/cache.h"
#include "cloche/program.h"
#include "libs/crypto/crypto.h"

namespace cloche::microvm {
namespace {

constexpr const char* kInitrd = "initrd";

// A panic ends the VMM, whose last output then tells why.
constexpr std::string_view kCommandLine =
    "console=ttyS0 quiet panic=-1 reboot=t audit=0 cryptomgr.notests";

// An emulated guest sees the host's time stamp counter, but hangs trying to measure it.
Task<std::int64_t> measure_tsc_khz() {
  const Clock::time_point start = Clock::now();
  const std::uint64_t first = __builtin_ia32_rdtsc();
  co_await sleep_for(std::chrono::milliseconds(50));

  const std::chrono::duration<double, std::milli> elapsed = Clock::now() - start;
  co_return std::llround(static_cast<double>(__builtin_ia32_rdtsc() - first) / elapsed.count());
}

}  // namespace

Task<std::string> Kernel::digest() {
  if (digest_.empty() || !std::filesystem::exists(initrd_dir(digest_)) ||
      !std::filesystem::exists(kernel_dir())) {
    co_await work_.join("", prepare());
  }
  co_return digest_;
}

Task<Boot> Kernel::boot(Accelerator accelerator, std::string mode) {
  const std::string current = co_await digest();
  std::string line(kCommandLine);
  if (accelerator == Accelerator::kTcg) {
    // The emulated CPU does not speculate. And QEMU keeps translated code by virtual address, so
    // with random addresses every exec would translate libc anew.
    const std::int64_t khz = co_await measure_tsc_khz();
    line +=
        concat(" tsc_early_khz=", khz, " tsc=reliable no_timer_check mitigations=off norandmaps");
  }
  co_return Boot{.kernel = kernel_dir() / "vmlinux",
                 .initrd = initrd_dir(current) / kInitrd,
                 .command_line = concat(line, " -- ", mode)};
}

Task<> Kernel::prepare() {
  if (const auto draft = co_await CacheDraft::unless_present(kernel_dir())) {
    log(CLOCHE_LOG_NOTICE, "fetching the guest kernel; this happens once");
    const std::vector<std::string> fetch{support_dir_ / "kernel/fetch", draft->folder()};
    co_await run_program(fetch, draft->lock());
    co_await draft->publish(kernel_dir());
  }

  const Path daemon = support_dir_ / "cloche-guest";
  std::string digest;
  const auto measure = [&] {
    digest = sha256(read_file(kernel_dir() / "release") + sha256_of_file(daemon));
  };
  co_await blocking(measure);

  if (const auto draft = co_await CacheDraft::unless_present(initrd_dir(digest))) {
    const std::vector<std::string> pack{support_dir_ / "kernel/pack-initrd", kernel_dir(), daemon,
                                        draft->folder() / kInitrd};
    co_await run_program(pack, draft->lock());
    co_await draft->publish(initrd_dir(digest));
  }
  digest_ = digest;
}

}  // namespace cloche::microvm
