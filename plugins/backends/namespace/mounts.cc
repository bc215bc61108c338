#include "plugins/backends/namespace/mounts.h"

#include <algorithm>
#include <set>

#include "cloche/cache.h"
#include "cloche/environment.h"
#include "cloche/error.h"
#include "libs/jail/blank_disk.h"

namespace cloche::namespace_backend {
namespace {

namespace fs = std::filesystem;
using jail::Access;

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

void hide_own_folders(jail::Spec& spec, const jail::Grant& shared, const api::Setup& setup) {
  const Path source = shared.source;
  for (const Path& path : own_folders(setup)) {
    // The cover cannot be renamed, but a folder on the way to it could.
    if (shared.access == Access::kWrite && leads_through(path.parent_path(), source)) {
      throw Error(Code::kPermissionDenied,
                  concat("cannot let a sandbox write to ", quote(source.native()),
                         ", which holds Cloche's own ", quote(path.native()),
                         "; share a smaller folder, or drop :rw"));
    }
    if (is_within(path, source)) {
      const Path cover = (shared.target / path.lexically_relative(source)).lexically_normal();
      spec.bwrap_options.insert(spec.bwrap_options.end(),
                                {"--tmpfs", cover, "--remount-ro", cover});
    }
  }
}

}  // namespace

Task<jail::Grant> open_volume(api::VolumeOrder volume, bool loop_devices) {
  constexpr const char* kTree = "tree";
  const Path folder = volume.folder;
  jail::Grant grant{.target = volume.target};

  if (loop_devices && !fs::exists(folder / kTree)) {
    grant.access = volume.writable ? Access::kWriteVolume : Access::kReadVolume;
    grant.source = co_await jail::volume_disk(volume);
    co_return grant;
  }

  if (fs::exists(folder / jail::kExt4File)) {
    throw Error(Code::kUnsupported,
                concat("the volume for ", quote(volume.target),
                       " is a disk, and this node has no loop devices; run it as root again"));
  }
  if (const auto draft = co_await CacheDraft::unless_present(folder)) {
    fs::create_directory(draft->folder() / kTree);
    fs::permissions(draft->folder() / kTree, fs::perms::all | fs::perms::sticky_bit);
    co_await draft->publish(folder);
  }
  grant.access = volume.writable ? Access::kWrite : Access::kRead;
  grant.source = folder / kTree;
  co_return grant;
}

void add_mounts(jail::Spec& spec, const std::vector<api::Mount>& mounts,
                std::vector<jail::Grant> volumes, const api::Setup& setup) {
  std::vector<jail::Grant> grants = std::move(volumes);
  for (const api::Mount& mount : mounts) {
    grants.push_back({.access = mount.writable ? Access::kWrite : Access::kProgram,
                      .source = fs::canonical(mount.source),
                      .target = mount.target});
  }

  // One that lies inside another must come after it.
  std::ranges::sort(grants, {}, [](const jail::Grant& one) { return Path(one.target); });

  for (std::size_t index = 0; jail::Grant & grant : grants) {
    const bool is_mount = std::ranges::count(mounts, grant.target, &api::Mount::target) > 0;
    spec.argv.push_back(std::exchange(grant.target, concat("/mounts/", index++)));
    spec.grants.push_back(grant);
    if (is_mount) {
      hide_own_folders(spec, grant, setup);
    }
  }
}

}  // namespace cloche::namespace_backend
