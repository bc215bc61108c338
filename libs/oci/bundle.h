// The files that an image comes in: a folder, or a tar archive that is not compressed. It blocks.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <set>
#include <string>

#include "cloche/error.h"
#include "cloche/files.h"

namespace cloche::oci {

// For an index, a manifest or a configuration.
inline constexpr std::size_t kMaxDocumentBytes = std::size_t{4} << 20;

// Throws kImageUnavailable.
template <class... Words>
[[noreturn]] void refuse(const Words&... why) {
  throw Error(Code::kImageUnavailable, concat(why...));
}

// A part of a file, which is read once from its start.
class Member {
 public:
  Member(Fd file, off_t offset, off_t size)
      : file_(std::move(file)), offset_(offset), end_(offset + size) {}

  [[nodiscard]] off_t bytes_left() const { return end_ - offset_; }

  // Valid until the next. Empty at the end.
  std::string_view next();

 private:
  Fd file_;
  off_t offset_;
  off_t end_;
  std::string buffer_;
};

class Bundle {
 public:
  explicit Bundle(Path path);

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Member open(const std::string& name) const;
  [[nodiscard]] std::string read_document(const std::string& name) const;

  // Writes a tar archive of these members.
  void pack(const std::set<std::string>& names,
            const std::function<void(std::string_view)>& sink) const;

 private:
  struct Place {
    off_t offset = 0;
    off_t size = 0;
    std::string link;  // To another member, whose place counts instead.
  };

  void survey_archive();

  Path path_;
  bool is_folder_;
  std::map<std::string, Place> places_;
};

// By its first bytes: gzip, zstd, xz or bzip2.
bool is_compressed(const Path& file);

}  // namespace cloche::oci
