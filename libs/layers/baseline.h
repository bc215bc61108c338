// What an image held, for a guest that cannot see its writable layer and must find that out.
//
// Any change to a file moves its ctime, which nobody can set back. That misses what has gone, and
// what lies in a folder that was renamed. The image's index tells both.
#pragma once

#include <sys/stat.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cloche::layers {

// An index is one of these for each thing in the image.
std::string index_record(std::string_view path, const struct stat& status);

// For one walk.
class Baseline {
 public:
  // No file had changed before `since`.
  Baseline(std::string_view index, timespec since);

  // Also notes that it has not gone.
  bool has_changed(std::string_view path, const struct stat& status);

  // The names in a folder that has_changed() was not asked about.
  [[nodiscard]] std::vector<std::string> gone_from(std::string_view folder) const;

 private:
  using Stamps = std::map<std::string, std::string, std::less<>>;

  std::map<std::string, Stamps, std::less<>> folders_;
  timespec since_;
};

}  // namespace cloche::layers
