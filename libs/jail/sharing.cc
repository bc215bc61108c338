#include "libs/jail/sharing.h"

#include <set>

#include "cloche/cache.h"
#include "cloche/environment.h"
#include "cloche/error.h"

namespace cloche::jail {
namespace {

namespace fs = std::filesystem;

// Those that exist, without any that is inside another.
std::vector<Path> own_folders(const api::Setup& setup) {
  const Path node_data = Path(setup.data_dir).parent_path().parent_path();
  std::set<Path> all;
  for (const Path& folder : {node_data, default_data_dir(), Path(setup.cache_dir)}) {
    if (std::error_code missing; fs::exists(folder, missing)) {
      all.insert(fs::canonical(folder));
    }
  }

  std::vector<Path> outermost;
  for (const Path& folder : all) {
    if (outermost.empty() || !is_within(folder, outermost.back())) {
      outermost.push_back(folder);
    }
  }
  return outermost;
}

}  // namespace

Task<Path> volume_tree(api::VolumeOrder volume) {
  if (const auto draft = co_await CacheDraft::unless_present(volume.folder)) {
    fs::create_directory(draft->folder() / kVolumeTree);
    fs::permissions(draft->folder() / kVolumeTree, fs::perms::all | fs::perms::sticky_bit);
    co_await draft->publish(volume.folder);
  }
  co_return Path(volume.folder) / kVolumeTree;
}

std::vector<Path> own_folders_in(const Path& source, bool writable, const api::Setup& setup) {
  std::vector<Path> inside;
  for (const Path& path : own_folders(setup)) {
    // The cover cannot be renamed, but a folder on the way to it could.
    if (writable && leads_through(path.parent_path(), source)) {
      throw Error(Code::kPermissionDenied,
                  concat("cannot let a sandbox write to ", quote(source.native()),
                         ", which holds Cloche's own ", quote(path.native()),
                         "; share a smaller folder, or drop :rw"));
    }
    if (is_within(path, source)) {
      inside.push_back(path.lexically_relative(source));
    }
  }
  return inside;
}

}  // namespace cloche::jail
