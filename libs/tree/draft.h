// Work in progress beside its target, which is removed unless it is moved into place. Missing
// folders are made last, so that abandoned work leaves no trace.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string_view>

#include "cloche/files.h"

namespace cloche::tree {

// How drafts' names begin, so that whoever watches a folder can tell what a rename means.
inline constexpr std::string_view kDraftPrefix = ".cloche-draft-";
inline constexpr std::string_view kRevisionPrefix = ".cloche-draft-over-";

// Owns a free name in `folder`, or in the nearest parent of it that exists.
class Draft {
 public:
  explicit Draft(Path folder, std::string_view prefix = kDraftPrefix);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { remove_tree(path_); }

  [[nodiscard]] const Path& path() const { return path_; }
  void move_to(const Path& target) const;

 private:
  Path path_;
};

// A file that replaces `target` at one stroke, keeping its mode and, if we may, its owner. It
// writes through a symbolic link, and copies into a file that is a mount point.
class FileDraft {
 public:
  explicit FileDraft(const Path& target);

  [[nodiscard]] int fd() const { return file_.get(); }
  void append(std::string_view bytes);
  void commit(std::optional<mode_t> mode = std::nullopt);

 private:
  std::optional<struct stat> old_;
  Path target_;
  Draft draft_;
  Fd file_;
};

// Writes all of `bytes` to a file. `shown` is for the error.
void write_to_file(int file, std::string_view bytes, std::string_view shown);

}  // namespace cloche::tree
