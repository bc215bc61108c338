// Copies a guest's memory into a sparse file while the guest runs. It blocks.
//
// The memory is a private mapping of a file. So it is that file, but for the pages that the guest
// has written, which the host's page tables tell. Most of the copying is done before the guest is
// stopped, and catching up then writes only what has changed since.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "cloche/files.h"

namespace cloche::microvm {

// The pages of a VMM's mapping of its memory file.
class GuestMemory {
 public:
  static constexpr std::size_t kPageSize = 4096;

  GuestMemory(pid_t vmm, const Path& file);

  [[nodiscard]] std::size_t pages() const { return pages_; }

  // Their numbers, in order.
  [[nodiscard]] std::vector<std::size_t> written_pages() const;

  // At most kBatch of them, one after the other. Valid until the next read.
  static constexpr std::size_t kBatch = 128;
  std::string_view read(std::span<const std::size_t> numbers);

 private:
  pid_t vmm_;
  std::size_t pages_;
  std::uintptr_t address_;
  std::string buffer_ = std::string(kBatch * kPageSize, '\0');
};

class MemoryCopy {
 public:
  // Makes `to`, as it is of about now. Throws kNoCapacity rather than fill the disk.
  MemoryCopy(pid_t vmm, const Path& base, Path to);

  // Exact if the guest is stopped.
  void catch_up();

 private:
  bool take_if_changed(std::size_t number, std::string_view page);
  void write(std::size_t first, std::string_view pages) const;

  GuestMemory memory_;
  Path path_;
  Fd file_;
  std::vector<bool> in_base_;
  std::uint64_t seed_;
  std::unordered_map<std::size_t, std::uint64_t> hashes_;  // Of the pages that we have written.
};

}  // namespace cloche::microvm
