#include "plugins/backends/namespace/mounts.h"

#include <algorithm>
#include <set>

#include "cloche/environment.h"
#include "cloche/error.h"

namespace cloche::namespace_backend {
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

void add_mounts(jail::Spec& spec, const std::vector<api::Mount>& mounts, const api::Setup& setup) {
  if (mounts.empty()) {
    return;
  }

  // One that lies inside another must come after it.
  std::vector<api::Mount> ordered = mounts;
  std::ranges::sort(ordered, {}, [](const api::Mount& one) { return Path(one.target); });

  const std::vector<Path> hidden = own_folders(setup);
  for (std::size_t index = 0; const api::Mount& mount : ordered) {
    const Path source = fs::canonical(mount.source);
    const Path place = concat("/mounts/", index++);
    spec.grants.push_back({.access = mount.writable ? jail::Access::kWrite : jail::Access::kProgram,
                           .source = source,
                           .target = place});
    spec.argv.push_back(mount.target);

    for (const Path& path : hidden) {
      // The cover cannot be renamed, but a folder on the way to it could.
      if (mount.writable && leads_through(path.parent_path(), source)) {
        throw Error(Code::kPermissionDenied,
                    concat("cannot let a sandbox write to ", quote(source.native()),
                           ", which holds Cloche's own ", quote(path.native()),
                           "; share a smaller folder, or drop :rw"));
      }
      if (is_within(path, source)) {
        const Path cover = (place / path.lexically_relative(source)).lexically_normal();
        spec.bwrap_options.insert(spec.bwrap_options.end(),
                                  {"--tmpfs", cover, "--remount-ro", cover});
      }
    }
  }
}

}  // namespace cloche::namespace_backend
