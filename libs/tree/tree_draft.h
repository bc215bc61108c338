// A tree that is built out of sight, and then merged into its target.
//
// Its names and links are a hostile party's word: nothing is read or written outside the draft and
// the target, since ".." is refused and no link is ever followed, in either.
#pragma once

#include <sys/stat.h>

#include <map>
#include <string>
#include <string_view>

#include "libs/tree/draft.h"

namespace cloche::tree {

struct Attributes {
  mode_t mode;
  timespec modified;
};

class TreeDraft {
 public:
  explicit TreeDraft(const Path& target);

  // Missing parents are made, and a later entry replaces an earlier one.
  void add_folder(std::string_view name, Attributes attributes);
  void add_symlink(std::string_view name, const char* target, Attributes attributes);
  void add_hard_link(std::string_view name, std::string_view original);
  void add_pipe(std::string_view name, Attributes attributes);

  // Fill the result, and then call finish_file().
  Fd add_file(std::string_view name);
  static void finish_file(const Fd& file, std::string_view name, Attributes attributes);

  // Files replace files, and folders that exist keep their modes. If a folder would meet anything
  // else, or cannot be written, it throws before it has changed anything.
  void commit();

 private:
  struct Slot {
    int folder;  // Valid until the next slot is asked for.
    std::string name;
  };

  Slot slot_for(std::string_view name);
  template <class Make>
  int create(std::string_view name, Make make);
  void merge();

  Path target_;
  Draft draft_;
  Fd root_;

  // Archives list a folder's files together.
  std::string open_name_;
  Fd open_folder_;

  // Applied last, since a folder may deny writing, and each new file changes its time.
  std::map<std::string, Attributes> new_folders_;
};

}  // namespace cloche::tree
