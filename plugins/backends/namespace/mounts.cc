#include "plugins/backends/namespace/mounts.h"

#include <algorithm>

#include "cloche/error.h"
#include "libs/jail/blank_disk.h"
#include "libs/jail/sharing.h"

namespace cloche::namespace_backend {
namespace {

namespace fs = std::filesystem;
using jail::Access;

void hide_own_folders(jail::Spec& spec, const jail::Grant& shared, const api::Setup& setup) {
  for (const Path& path :
       jail::own_folders_in(shared.source, shared.access == Access::kWrite, setup)) {
    const Path cover = (shared.target / path).lexically_normal();
    spec.bwrap_options.insert(spec.bwrap_options.end(), {"--tmpfs", cover, "--remount-ro", cover});
  }
}

}  // namespace

Task<jail::Grant> open_volume(api::VolumeOrder volume, bool loop_devices) {
  const Path folder = volume.folder;
  jail::Grant grant{.target = volume.target};

  if (loop_devices && !fs::exists(folder / jail::kVolumeTree)) {
    grant.access = volume.writable ? Access::kWriteVolume : Access::kReadVolume;
    grant.source = co_await jail::volume_disk(volume);
    co_return grant;
  }

  if (fs::exists(folder / jail::kExt4File)) {
    throw Error(Code::kUnsupported,
                concat("the volume for ", quote(volume.target),
                       " is a disk, and this node has no loop devices; run it as root again"));
  }
  grant.access = volume.writable ? Access::kWrite : Access::kRead;
  grant.source = co_await jail::volume_tree(volume);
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
