#include "plugins/images/local/keepsakes.h"

#include <vector>

#include "cloche/cache.h"
#include "cloche/host.h"
#include "cloche/wait.h"
#include "plugins/images/local/layout.h"

namespace cloche::images {
namespace {

namespace fs = std::filesystem;

Task<> share_packed(Path from, Path to) {
  return blocking([from = std::move(from), to = std::move(to)] {
    link_or_copy(from / kErofs, to / kErofs);
    link_or_copy(from / kConfig, to / kConfig);
    if (fs::is_regular_file(fs::symlink_status(from / kRemainder))) {
      link_or_copy(from / kRemainder, to / kRemainder);
    }
  });
}

}  // namespace

Task<> Keepsakes::keep(std::string digest) const {
  const Path kept = root_ / digest;
  if (const auto draft = co_await CacheDraft::unless_present(kept)) {
    co_await share_packed(store_->folder_of(digest), draft->folder());
    co_await draft->publish(kept);
  }
}

Task<> Keepsakes::restore(std::string digest) const {
  if (fs::exists(root_ / digest)) {
    log(CLOCHE_LOG_NOTICE, "unpacking an image that a snapshot needs, and the cache has lost");
    const auto work = [&](Path scratch) { return restore_in(std::move(scratch), digest); };
    co_await store_->in_scratch(work);
  }
}

Task<Held> Keepsakes::restore_in(Path scratch, std::string digest) const {
  make_private_dirs(scratch / kDraft);
  co_await share_packed(root_ / digest, scratch / kDraft);
  co_return co_await store_->extract(scratch, digest);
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

}  // namespace cloche::images
