#include "plugins/backends/container/mounts.h"

#include <algorithm>

#include "cloche/error.h"
#include "libs/layers/injection.h"

namespace cloche::container {
namespace {

void require_safe(const std::string& target, const Path& tree) {
  const auto refuse = [&target](std::string_view cause) {
    throw Error(Code::kUnsupported,
                concat("the container backend cannot mount at ", quote(target), ": ", cause));
  };

  const auto keep_clear_of = [&](const char* own) {
    if (is_within(target, own) || is_within(own, target)) {
      refuse(concat("the sandbox needs its own ", own));
    }
  };
  keep_clear_of(layers::kInjectedFolder);
  std::ranges::for_each(layers::kIdentityFiles, keep_clear_of);

  // The engine would follow a link, and the image chooses where that leads.
  Path part = "/";
  for (const Path& name : Path(target).lexically_normal().relative_path()) {
    part /= name;
    if (std::error_code unseen; std::filesystem::is_symlink(tree / part.relative_path(), unseen)) {
      refuse(concat(quote(part.native()), " is a link in the image; name where it leads"));
    }
  }
}

}  // namespace

void secure_mounts(std::vector<engine::Mount>& mounts, const Path& tree) {
  for (engine::Mount& mount : mounts) {
    require_safe(mount.target, tree);
    mount.target = Path(mount.target).lexically_normal();

    // Most engines would leave the file systems below it writable.
    mount.bind_options.non_recursive = mount.read_only;
  }
}

}  // namespace cloche::container
