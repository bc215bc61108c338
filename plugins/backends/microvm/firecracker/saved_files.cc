#include "plugins/backends/microvm/firecracker/saved_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "cloche/error.h"
#include "plugins/backends/microvm/firecracker/board.h"
#include "plugins/backends/microvm/golden.h"

namespace cloche::microvm::firecracker {
namespace {

constexpr std::uintmax_t kMaxStateBytes = std::uintmax_t{16} << 20U;

void copy_out(const Path& from, const Path& to, std::uintmax_t max_bytes) {
  const Fd file = open_file(from, O_PATH | O_NOFOLLOW);
  struct stat status{};
  if (::fstat(file.get(), &status) < 0 || !S_ISREG(status.st_mode) ||
      std::cmp_greater(status.st_size, max_bytes)) {
    throw Error(Code::kInternal, concat("what Firecracker has left as its ", from.filename(),
                                        " is no file of at most ", max_bytes, " bytes"));
  }
  copy_sparse(path_of(file.get()), to);
}

}  // namespace

void copy_saved(const Path& jail_folder, const Path& to, std::uintmax_t memory_bytes) {
  copy_out(jail_folder / kOwnFolder / kStateFile, to / kStateFile, kMaxStateBytes);
  copy_out(jail_folder / kOwnFolder / kMemoryFile, to / kMemoryFile, memory_bytes);
}

}  // namespace cloche::microvm::firecracker
