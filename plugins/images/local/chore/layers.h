// Applies the layers of an OCI image, as its specification says.
//
// They go to `/`, so the process must have changed its root to the image's tree. A link then means
// what it will mean in a sandbox, and none can lead outside.
#pragma once

#include <set>
#include <string>

#include "cloche/files.h"
#include "plugins/images/local/chore/budget.h"

struct archive;
struct archive_entry;

namespace cloche::images {

class LayerApplier {
 public:
  LayerApplier(Budget& bytes, Budget& entries) : bytes_(&bytes), entries_(&entries) {}

  // Reads one tar archive from `source`, which blocks, up to its end mark.
  void apply(int source);

 private:
  void add(archive_entry* entry);
  void hide(const Path& path);
  void hide_content(const Path& folder);
  void make_parents(const Path& path);
  bool make(const Path& path, archive_entry* entry);
  void write_file(const Path& path, archive_entry* entry);

  Budget* bytes_;
  Budget* entries_;

  // Of the layer in hand.
  archive* reader_ = nullptr;
  std::set<std::string> own_paths_;
  std::vector<std::pair<Path, timespec>> folder_times_;
};

}  // namespace cloche::images
