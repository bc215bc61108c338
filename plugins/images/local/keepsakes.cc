#include "plugins/images/local/keepsakes.h"

#include <vector>

#include "cloche/cache.h"
#include "cloche/host.h"
#include "cloche/program.h"
#include "cloche/wait.h"

namespace cloche {
namespace {

namespace fs = std::filesystem;

Task<> share_packed(Path from, Path to) {
  return blocking([from = std::move(from), to = std::move(to)] {
    link_or_copy(from / kErofs, to / kErofs);
    link_or_copy(from / kConfig, to / kConfig);
  });
}

}  // namespace

Task<> Keepsakes::keep(Path image) const {
  const Path kept = root_ / image.filename();
  if (const auto draft = co_await CacheDraft::unless_present(kept)) {
    co_await share_packed(image, draft->folder());
    co_await draft->publish(kept);
  }
}

Task<> Keepsakes::restore(Path image) const {
  const Path kept = root_ / image.filename();
  if (!fs::exists(kept)) {
    co_return;
  }

  if (const auto draft = co_await CacheDraft::unless_present(image)) {
    log(CLOCHE_LOG_NOTICE, "unpacking an image that a snapshot needs, and the cache has lost");
    co_await share_packed(kept, draft->folder());
    const std::vector<std::string> unpack{"fsck.erofs",
                                          concat("--extract=", draft->folder() / kTree),
                                          "--preserve-perms", kept / kErofs};
    co_await run_program(unpack, draft->lock());
    co_await draft->publish(image);
  }
}

// They go out of sight before this first waits, so a later keep() never trusts one that is going.
Task<> Keepsakes::keep_only(const std::set<std::string>& digests) const {
  std::vector<Path> unwanted;
  std::error_code none_yet;
  for (const fs::directory_entry& found : fs::directory_iterator(root_, none_yet)) {
    if (found.is_directory() && !digests.contains(found.path().stem())) {
      unwanted.push_back(found);
    }
  }

  for (Path& path : unwanted) {
    path = hide_tree(path);
  }
  return blocking([unwanted] {
    for (const Path& path : unwanted) {
      remove_tree(path);
    }
  });
}

}  // namespace cloche
