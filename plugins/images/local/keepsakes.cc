#include "plugins/images/local/keepsakes.h"

#include <vector>

#include "cloche/api/store.h"
#include "cloche/cache.h"
#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "cloche/host.h"
#include "cloche/wait.h"
#include "libs/snapshot/checksum.h"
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

constexpr const char* kBuildFile = "build";

Task<std::optional<std::string>> shared_store() {
  const std::vector<std::string> stores = co_await providers_of(api::store::kInterface);
  for (const std::string& store : stores) {
    api::StoreInfo info;
    co_await quietly(keep(call(store, api::store::kDescribe, kNothing), info));
    if (info.shared) {
      co_return store;
    }
  }
  co_return std::nullopt;
}

Task<> transfer(std::string store, Method<api::StoreTransfer, api::Empty> method,
                const std::string& digest, const Path& folder) {
  return discard(call(std::move(store), method, {.key = "image" + digest, .folder = folder}));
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
    co_return;
  }

  const std::optional<std::string> store = co_await shared_store();
  const auto fetch = [&](Path scratch) {
    return fetch_in(std::move(scratch), store.value(), digest);
  };
  try {
    if (store) {
      co_await store_->in_scratch(fetch);
    }
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) {
      throw;
    }
  }
}

Task<> Keepsakes::share(std::string digest) {
  const std::optional<std::string> store = co_await shared_store();
  if (!store) {
    co_return;
  }
  co_await keep(digest);
  const std::string build = snapshot::build_of(root_ / digest / kErofs);
  if (shared_.contains(digest + build)) {
    co_return;
  }

  co_await transfer(*store, api::store::kPut, build, root_ / digest);
  const Path pointer = root_ / (digest + ".pointer");
  make_private_dirs(pointer);
  replace_file(pointer / kBuildFile, build);
  co_await transfer(*store, api::store::kPut, digest, pointer);
  remove_tree(pointer);
  shared_.insert(digest + build);
}

Task<Held> Keepsakes::fetch_in(Path scratch, std::string store, std::string digest) const {
  const Path draft = scratch / kDraft;
  make_private_dirs(draft);
  co_await transfer(store, api::store::kGet, digest, draft);
  if (const std::optional<std::string> build = try_read_file(draft / kBuildFile)) {
    fs::remove(draft / kBuildFile);
    co_await transfer(store, api::store::kGet, *build, draft);
  }
  log(CLOCHE_LOG_INFO, "unpacking the image ", digest, " from the shared store");
  co_return co_await store_->extract(scratch, digest);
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
