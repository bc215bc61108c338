// A file of lines that cannot fill the disk. When it is full it becomes NAME.1, that one NAME.2,
// and so on, and the oldest goes.
#pragma once

#include <cstdint>
#include <string_view>

#include "cloche/files.h"

namespace cloche {

class Journal {
 public:
  // `keep` counts the full ones.
  Journal(Path path, std::int64_t max_bytes, std::int64_t keep);

  // Each line has its break. They are written at once, and a failure is only logged.
  void write(std::string_view lines) noexcept;

 private:
  void open();
  void rotate() const;

  Path path_;
  std::int64_t max_bytes_;
  std::int64_t keep_;
  Fd file_;
  bool failing_ = false;
};

}  // namespace cloche
