#include "guest/daemon/files/direct_io.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include <algorithm>
#include <utility>

#include "libs/tree/draft.h"

namespace cloche::guest {
namespace {

bool is_on(int fd, __fsword_t file_system) {
  struct statfs status{};
  return ::fstatfs(fd, &status) == 0 && status.f_type == file_system;
}

// Elsewhere, as in a container or a mount, each block would wait for a real disk.
bool has_cache_behind(const Guest& guest, int file) {
  return guest.own_kernel || (!guest.image_index && is_on(guest.layer.get(), EXT4_SUPER_MAGIC) &&
                              is_on(file, OVERLAYFS_SUPER_MAGIC));
}

bool set_direct(int file, bool on) {
  return ::fcntl(file, F_SETFL, on ? O_DIRECT : 0) == 0;
}

// Also true if there is no telling, as at an offset within a page.
bool is_cached(int file, std::uint64_t offset) {
  unsigned char state = 1;
  if (void* page = ::mmap(nullptr, 1, PROT_READ, MAP_SHARED, file, static_cast<off_t>(offset));
      page != MAP_FAILED) {
    ::mincore(page, 1, &state);
    ::munmap(page, 1);
  }
  return (state & 1U) != 0;
}

}  // namespace

void FileWriter::append(std::string_view bytes) {
  const std::string_view cached = bytes.substr(0, cached_room_);
  tree::write_to_file(file_, cached, shown_);
  cached_room_ -= cached.size();
  bytes.remove_prefix(cached.size());

  if (!bytes.empty() && !block_) {
    block_ = std::make_unique_for_overwrite<Block>();
    set_direct(file_, true);
  }
  gather(bytes);
}

// The rest is no whole block.
void FileWriter::finish() {
  if (block_) {
    set_direct(file_, false);
    flush();
  }
}

void FileWriter::gather(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t taken =
        bytes.copy(&block_->bytes.at(gathered_), kDirectBlockSize - gathered_);
    bytes.remove_prefix(taken);
    gathered_ += taken;
    if (gathered_ == kDirectBlockSize) {
      flush();
    }
  }
}

void FileWriter::flush() {
  tree::write_to_file(file_, {block_->bytes.data(), std::exchange(gathered_, 0)}, shown_);
}

std::size_t splice_direct(const Guest& guest, int file, std::uint64_t offset, int pipe) {
  if (!has_cache_behind(guest, file) || is_cached(file, offset) || !set_direct(file, true)) {
    return 0;
  }

  ::fcntl(pipe, F_SETPIPE_SZ, kDirectBlockSize);
  const ssize_t size = ::splice(file, nullptr, pipe, nullptr, kDirectBlockSize, 0);
  set_direct(file, false);
  return std::max<ssize_t>(size, 0);
}

}  // namespace cloche::guest
