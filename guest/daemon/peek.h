// Reading the small files of /proc, which may vanish at any moment.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>

#include "cloche/files.h"

namespace cloche::guest {

// Empty if the process has gone, or is not ours to look into.
inline std::string peek(const Path& file) {
  std::array<char, 4096> buffer{};
  const Fd fd(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = fd ? ::read(fd.get(), buffer.data(), buffer.size()) : 0;
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

}  // namespace cloche::guest
