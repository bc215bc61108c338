#include "plugins/backends/microvm/kernel.h"

#include "cloche/cache.h"
#include "cloche/program.h"
#include "libs/crypto/crypto.h"

namespace cloche::microvm {
namespace {

constexpr const char* kInitrd = "initrd";

}  // namespace

Task<std::string> Kernel::digest() {
  if (digest_.empty() || !note_use(initrd_dir(digest_)) || !std::filesystem::exists(kernel_dir())) {
    co_await work_.join("", prepare());
  }
  co_return digest_;
}

Task<Boot> Kernel::boot(Accelerator accelerator, std::string mode) {
  const std::string current = co_await digest();
  std::string line;
  const auto compose = [&] { line = kernel_command_line(accelerator); };
  co_await blocking(compose);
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
  const std::string release = read_file(kernel_dir() / "release");
  std::string digest;
  const auto measure = [&] { digest = sha256(kKernelFolder + release + sha256_of_file(daemon)); };
  co_await blocking(measure);

  if (const auto draft = co_await CacheDraft::unless_present(initrd_dir(digest))) {
    const std::vector<std::string> pack{support_dir_ / "kernel/pack-initrd", kernel_dir(), daemon,
                                        draft->folder() / kInitrd};
    co_await run_program(pack, draft->lock());
    co_await draft->publish(initrd_dir(digest));
  }
  digest_ = digest;
  release_ = trim(release);
}

}  // namespace cloche::microvm
