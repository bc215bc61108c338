#include "plugins/backends/microvm/qemu/memory_copy.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>

#include "cloche/error.h"
#include "cloche/random.h"
#include "libs/snapshot/checksum.h"
#include "plugins/backends/microvm/golden.h"

namespace cloche::microvm {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPageSize = GuestMemory::kPageSize;

// Bits of an entry in /proc/PID/pagemap.
constexpr std::uint64_t kPresent = std::uint64_t{1} << 63U;
constexpr std::uint64_t kSwapped = std::uint64_t{1} << 62U;
constexpr std::uint64_t kOfFile = std::uint64_t{1} << 61U;

// What a snapshot leaves of the disk, for the sandboxes that run.
constexpr std::uintmax_t kReserveBytes = std::uintmax_t{16} << 20U;

std::uintptr_t find_mapping(pid_t vmm) {
  const std::string maps = read_file(concat("/proc/", vmm, "/maps"));
  for (const std::string_view line : split(maps, "\n")) {
    if (line.ends_with(concat("/", kMemoryFile)) ||
        line.ends_with(concat("/", kMemoryFile, " (deleted)"))) {
      std::uintptr_t address = 0;
      std::from_chars(line.begin(), line.end(), address, 16);
      return address;
    }
  }
  throw Error(Code::kSandboxLost, "the VMM no longer maps the guest's memory");
}

void require_room(const Path& folder, std::uintmax_t bytes) {
  if (const std::uintmax_t free = fs::space(folder).available; free < bytes + kReserveBytes) {
    throw Error::os(ENOSPC,
                    concat("save ", bytes >> 20U, " MiB of memory in ", folder, ", which has ",
                           free >> 20U, " MiB free"),
                    Code::kNoCapacity);
  }
}

}  // namespace

GuestMemory::GuestMemory(pid_t vmm, const Path& file)
    : vmm_(vmm), pages_(fs::file_size(file) / kPageSize), address_(find_mapping(vmm)) {}

std::vector<std::size_t> GuestMemory::written_pages() const {
  const Fd map = open_file(concat("/proc/", vmm_, "/pagemap"), O_RDONLY);
  std::vector<std::uint64_t> entries(kChunkSize / sizeof(std::uint64_t));
  std::vector<std::size_t> numbers;

  for (std::size_t first = 0; first < pages_; first += entries.size()) {
    entries.resize(std::min(entries.size(), pages_ - first));
    const std::size_t size = entries.size() * sizeof(std::uint64_t);
    const auto offset = static_cast<off_t>((address_ / kPageSize + first) * sizeof(std::uint64_t));
    if (std::cmp_not_equal(::pread(map.get(), entries.data(), size, offset), size)) {
      throw Error(Code::kSandboxLost, "cannot read the VMM's page map");
    }

    for (std::size_t index = 0; index < entries.size(); ++index) {
      if ((entries[index] & (kPresent | kSwapped)) != 0 && (entries[index] & kOfFile) == 0) {
        numbers.push_back(first + index);
      }
    }
  }
  return numbers;
}

std::string_view GuestMemory::read(std::span<const std::size_t> numbers) {
  std::vector<iovec> runs;
  for (std::size_t next = SIZE_MAX; const std::size_t number : numbers) {
    if (std::exchange(next, number + 1) != number) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address of the VMM's.
      runs.push_back({.iov_base = reinterpret_cast<void*>(address_ + number * kPageSize)});
    }
    runs.back().iov_len += kPageSize;
  }

  const iovec into{.iov_base = buffer_.data(), .iov_len = numbers.size() * kPageSize};
  const ssize_t size = ::process_vm_readv(vmm_, &into, 1, runs.data(), runs.size(), 0);
  if (std::cmp_not_equal(size, into.iov_len)) {
    const int cause = size < 0 ? errno : EFAULT;
    throw Error::os(cause, "read the guest's memory",
                    cause == EPERM ? Code::kUnsupported : Code::kSandboxLost);
  }
  return {buffer_.data(), into.iov_len};
}

MemoryCopy::MemoryCopy(pid_t vmm, const Path& base, Path to)
    : memory_(vmm, base), path_(std::move(to)), in_base_(memory_.pages()), seed_(random_number()) {
  const auto size = static_cast<off_t>(memory_.pages() * kPageSize);
  for_each_extent(open_file(base, O_RDONLY).get(), size, [this](off_t begin, off_t end) {
    constexpr auto kPage = static_cast<off_t>(kPageSize);
    std::fill(in_base_.begin() + begin / kPage, in_base_.begin() + (end + kPage - 1) / kPage, true);
  });

  const auto is_new = [this](std::size_t number) { return !in_base_[number]; };
  const std::size_t pages = std::count(in_base_.begin(), in_base_.end(), true) +
                            std::ranges::count_if(memory_.written_pages(), is_new);
  require_room(path_.parent_path(), pages * kPageSize);

  copy_sparse(base, path_);
  file_ = open_file(path_, O_WRONLY);
  catch_up();
}

void MemoryCopy::catch_up() {
  const std::vector<std::size_t> written = memory_.written_pages();
  for (std::span rest(written); !rest.empty();) {
    const std::span batch = rest.first(std::min(rest.size(), GuestMemory::kBatch));
    const std::string_view pages = memory_.read(batch);
    rest = rest.subspan(batch.size());

    // Neighbours that have both changed go in one write.
    std::size_t start = 0;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      if (!take_if_changed(batch[index], pages.substr(index * kPageSize, kPageSize))) {
        write(batch[start], pages.substr(start * kPageSize, (index - start) * kPageSize));
        start = index + 1;
      } else if (index + 1 == batch.size() || batch[index + 1] != batch[index] + 1) {
        write(batch[start], pages.substr(start * kPageSize, (index + 1 - start) * kPageSize));
        start = index + 1;
      }
    }
  }
}

bool MemoryCopy::take_if_changed(std::size_t number, std::string_view page) {
  const auto known = hashes_.find(number);
  if (known == hashes_.end() && !in_base_[number] && snapshot::is_zero(page)) {
    return false;
  }

  const std::uint64_t hash = ::XXH3_64bits_withSeed(page.data(), page.size(), seed_);
  if (known == hashes_.end()) {
    hashes_.emplace(number, hash);
    return true;
  }
  return std::exchange(known->second, hash) != hash;
}

void MemoryCopy::write(std::size_t first, std::string_view pages) const {
  for (auto offset = static_cast<off_t>(first * kPageSize); !pages.empty();) {
    const ssize_t size =
        check(::pwrite(file_.get(), pages.data(), pages.size(), offset), "write ", path_);
    pages.remove_prefix(size);
    offset += size;
  }
}

}  // namespace cloche::microvm
