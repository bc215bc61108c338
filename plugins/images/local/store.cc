#include "plugins/images/local/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "cloche/cache.h"
#include "cloche/call.h"
#include "cloche/claim.h"
#include "cloche/concurrency.h"
#include "cloche/random.h"
#include "cloche/stream.h"
#include "libs/crypto/crypto.h"
#include "libs/oci/reference.h"
#include "plugins/images/local/layout.h"

namespace cloche::images {
namespace {

namespace fs = std::filesystem;
using jail::Access;

// Empty if it is missing, or somebody has the other kind of lock.
Fd lock_folder(const Path& path, int kind) {
  Fd folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  const bool locked = folder && ::flock(folder.get(), kind | LOCK_NB) == 0;
  return locked && fs::exists(path) ? std::move(folder) : Fd();
}

// A chore that an image had taken over could leave links for the node to follow.
void require_plain(const Path& draft) {
  const auto type = [](const Path& path) { return fs::symlink_status(path).type(); };
  if (type(draft) != fs::file_type::directory || type(draft / kTree) != fs::file_type::directory ||
      type(draft / kErofs) != fs::file_type::regular ||
      type(draft / kConfig) != fs::file_type::regular) {
    throw Error(Code::kImageUnavailable, "the image did not unpack into plain files");
  }
}

std::vector<Path> content_of(const Path& folder) {
  std::error_code none_yet;
  const fs::directory_iterator listing(folder, none_yet);
  return {begin(listing), end(listing)};
}

}  // namespace

std::vector<std::string> Store::digests() const {
  std::vector<std::string> all;
  for (const Path& path : content_of(root_)) {
    if (auto hex = oci::hex_of(concat(oci::kDigestPrefix, path.filename()))) {
      all.push_back(std::move(*hex));
    }
  }
  return all;
}

std::optional<Held> Store::hold(const std::string& digest) const {
  Fd lock = lock_folder(folder_of(digest), LOCK_SH);
  if (!lock) {
    return std::nullopt;
  }
  note_use(folder_of(digest));
  return Held{.digest = digest, .lock = std::move(lock)};
}

// The tree and the EROFS file each take that much, and so may the source.
std::int64_t Store::max_bytes() const {
  return std::min(config_->max_image_mb << 20,
                  static_cast<std::int64_t>(fs::space(root_).available / 3));
}

Task<Held> Store::in_scratch(std::function<Task<Held>(Path)> work) {
  make_private_dirs(root_);
  const Path scratch = root_ / ("incoming." + random_name());
  const Fd claim = claim_new_folder(scratch);
  co_return co_await and_then(work(scratch), quietly(chores_.remove(scratch)));
}

Task<std::string> Store::identify(Path scratch, std::string tag) {
  const Order order{.job = Job::kIdentify, .tag = std::move(tag)};
  const jail::Chore plain;
  const std::string digest = co_await run(std::move(scratch), order, plain);
  co_return oci::hex_of(concat(oci::kDigestPrefix, digest)).value();
}

Task<Held> Store::unpack(Path scratch, std::string digest, std::string tag, Task<> fetch) {
  const auto turn = co_await CacheDraft::unless_present(folder_of(digest));
  if (std::optional<Held> held = hold(digest)) {
    co_return std::move(*held);
  }

  // What a tag meant a moment ago need not be what has come.
  co_await fetch;
  const std::string found = co_await identify(scratch, tag);

  make_private_dirs(scratch / kDraft);
  const Order order{.job = Job::kUnpack, .tag = tag};
  const jail::Chore chore{.sets_owners = true};
  co_await run(scratch, order, chore);

  // The memory in a snapshot knows where in that very file each inode is.
  const auto prefer_kept = [&] {
    if (const Path kept = kept_ / found / kErofs; fs::exists(kept)) {
      require_plain(scratch / kDraft);
      fs::remove(scratch / kDraft / kErofs);
      link_or_copy(kept, scratch / kDraft / kErofs);
    }
  };
  co_await blocking(prefer_kept);
  co_return co_await publish(scratch / kDraft, found);
}

Task<Held> Store::receive(api::Image base, api::ImageConfig config,
                          std::function<Task<>(Fds)> pack) {
  return in_scratch(
      [=, this](Path scratch) { return receive_in(std::move(scratch), base, config, pack); });
}

Task<Held> Store::receive_in(Path scratch, api::Image base, api::ImageConfig config,
                             std::function<Task<>(Fds)> pack) {
  make_private_dirs(scratch / kDraft);
  Fds theirs;
  const Fd stream = open_channel(theirs);

  const Order order{.job = Job::kReceive, .config = std::move(config)};
  const jail::Chore chore{
      .grants = {{.access = Access::kRead, .source = base.tree, .target = "/base"}},
      .stream = stream.get(),
      .sets_owners = true};
  co_await all_of(pack(std::move(theirs)), discard(run(scratch, order, chore)));
  co_return co_await add(scratch / kDraft);
}

Task<Held> Store::extract(Path scratch, std::string digest) {
  const Order order{.job = Job::kExtract};
  const jail::Chore chore{.sets_owners = true};
  co_await run(scratch, order, chore);
  co_return co_await publish(scratch / kDraft, digest);
}

Task<Held> Store::add(Path draft) {
  require_plain(draft);
  std::string digest;
  const auto measure = [&] {
    digest = sha256(sha256_of_file(draft / kErofs) + read_file(draft / kConfig));
  };
  co_await blocking(measure);
  co_return co_await publish(draft, digest);
}

Task<std::optional<std::int64_t>> Store::remove(std::string digest) {
  const Fd lock = lock_folder(folder_of(digest), LOCK_EX);
  if (!lock) {
    co_return std::nullopt;
  }

  const Path hidden = hide_tree(folder_of(digest));
  std::int64_t bytes = 0;
  const auto measure = [&] { bytes = disk_usage(hidden); };
  co_await blocking(measure);
  co_await shielded(chores_.remove(hidden));
  co_return bytes;
}

// Drafts are CacheDraft's to clear away.
Task<> Store::sweep() {
  const std::vector<Path> paths = content_of(root_);
  for (const Path& path : paths) {
    const bool is_leftover = path.has_extension() && path.extension() != ".draft";
    if (const Fd lock = is_leftover ? lock_folder(path, LOCK_EX) : Fd()) {
      co_await chores_.remove(path);
    }
  }
}

Task<std::string> Store::run(Path scratch, Order order, jail::Chore chore) {
  order.max_bytes = max_bytes();
  order.max_entries = config_->max_image_entries;
  chore.argv = {"cloche-image", encode(order)};
  chore.grants.push_back({.access = Access::kWrite, .source = scratch, .target = "/scratch"});
  return chores_.run(std::move(chore));
}

// The lock goes along with the folder, so there is no moment at which it could be pruned.
Task<Held> Store::publish(Path draft, std::string digest) const {
  if (std::optional<Held> held = hold(digest)) {
    co_return std::move(*held);
  }

  require_plain(draft);
  Held held{.digest = digest, .lock = lock_folder(draft, LOCK_SH), .is_new = true};
  const auto move_in = [&] {
    sync_contents(draft);
    const int result = ::rename(draft.c_str(), folder_of(digest).c_str());
    check(errno == ENOTEMPTY ? 0 : result, "publish ", folder_of(digest));
    sync_file(root_);
  };
  co_await blocking(move_in);
  co_return held;
}

}  // namespace cloche::images
