#include "plugins/tools/python/layers.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "cloche/cache.h"
#include "cloche/concurrency.h"
#include "cloche/program.h"
#include "cloche/random.h"
#include "cloche/stream.h"
#include "libs/crypto/crypto.h"
#include "plugins/tools/python/messages.schema.h"

namespace cloche::python {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifestFile = "layer.json";
constexpr std::size_t kKeyLength = 32;
constexpr std::int64_t kBlockBytes = 4096;

// Null if it is missing, or on its way out.
LayerPtr try_hold(const Path& entry) {
  Fd lock(::open((entry / kManifestFile).c_str(), O_RDONLY | O_CLOEXEC));
  if (!lock || ::flock(lock.get(), LOCK_SH | LOCK_NB) < 0 || !fs::exists(entry)) {
    return nullptr;
  }

  ::futimens(lock.get(), nullptr);
  auto manifest = decode<LayerManifest>(read_to_end(lock.get()));
  return std::make_shared<Layer>(entry, std::move(manifest.id), std::move(lock));
}

// Holes count, since packing would fill them.
std::int64_t size_of(const Path& folder) {
  std::int64_t bytes = 0;
  for (const fs::directory_entry& item : fs::recursive_directory_iterator(folder)) {
    const bool is_file = fs::is_regular_file(item.symlink_status());
    bytes += kBlockBytes / 2 + (is_file ? static_cast<std::int64_t>(item.file_size()) : 0);
  }
  return bytes;
}

// Renaming first means that nobody ever sees half of it.
bool remove_unless_held(const Path& entry) {
  const Fd lock(::open((entry / kManifestFile).c_str(), O_RDONLY | O_CLOEXEC));
  const Path doomed = concat(entry, ".", random_name());
  if ((lock && !try_lock(lock.get())) || ::rename(entry.c_str(), doomed.c_str()) < 0) {
    return false;
  }
  remove_tree(doomed);
  return true;
}

// What a failed or killed build leaves: its lock, and perhaps its draft.
void sweep_if_abandoned(const Path& leftover) {
  std::error_code gone;
  const auto age = fs::file_time_type::clock::now() - fs::last_write_time(leftover, gone);
  const Fd lock(::open(Path(leftover).replace_extension(".lock").c_str(), O_RDONLY | O_CLOEXEC));
  if (!gone && age > std::chrono::days(1) && (!lock || try_lock(lock.get()))) {
    remove_tree(leftover);
  }
}

// Closing `stream` commits an upload, so only success does that.
Task<> run_on_stream(std::vector<std::string> argv, Fd& stream) {
  co_await run_program(std::move(argv), stream.get());
  stream.close();
}

Task<> make_erofs(Path file, Path tree) {
  return run_program(
      {"mkfs.erofs", "--quiet", "--all-root", "-x-1", std::move(file), std::move(tree)});
}

}  // namespace

std::string Layer::target() const {
  return "/opt/cloche/" + folder.stem().native();
}

Layers::Layers(const api::Setup& setup, std::int64_t max_bytes)
    : root_(Path(setup.cache_dir) / "python/v1"),
      tar_program_(Path(setup.support_dir) / "cloche-tar"),
      max_bytes_(max_bytes) {}

Task<LayerPtr> Layers::obtain(std::string recipe, Fill fill) const {
  const Path entry = root_ / sha256(recipe).substr(0, kKeyLength);
  LayerPtr layer = try_hold(entry);
  while (!layer) {
    layer = co_await make(entry, fill);
  }
  co_return layer;
}

Task<LayerPtr> Layers::make(Path entry, const Fill& fill) const {
  const auto tidy = [this] { evict(); };
  const auto draft = co_await CacheDraft::unless_present(entry);
  if (!draft) {
    LayerPtr layer = try_hold(entry);
    const auto clear_away = [&entry] { remove_unless_held(entry); };
    if (!layer) {
      co_await blocking(clear_away);
    }
    co_return layer;
  }

  const Layer unfinished{.folder = draft->folder()};
  co_await fill(unfinished);
  const auto finish = [&] { seal(draft->folder()); };
  co_await blocking(finish);

  // Held from before it appears, so that it cannot go before its first use.
  const LayerPtr early = try_hold(draft->folder());
  co_await draft->publish(entry);
  co_await blocking(tidy);
  co_return try_hold(entry);
}

Task<LayerPtr> Layers::packed(LayerPtr layer) const {
  return obtain("erofs " + layer->id,
                [layer](const Layer& draft) { return make_erofs(draft.erofs(), layer->tree()); });
}

Task<> Layers::pull(const tools::Box& box, const Layer& draft) const {
  const api::Place place{.path = draft.target(), .user = "0"};
  const std::vector<std::string> argv{tar_program_, "unpack", draft.tree(), concat(max_bytes_)};
  Fds theirs;
  Fd stream = open_channel(theirs);
  co_await all_of(discard(box.operate(api::files::kPullTree, place, std::move(theirs))),
                  run_on_stream(argv, stream));
}

Task<> Layers::push(const tools::Box& box, const Layer& layer) const {
  const api::Place place{.path = layer.target(), .user = "0"};
  const std::vector<std::string> argv{tar_program_, "pack", layer.tree()};
  Fds theirs;
  Fd stream = open_channel(theirs);
  co_await all_of(discard(box.operate(api::files::kPushTree, place, std::move(theirs))),
                  run_on_stream(argv, stream));
}

void Layers::seal(const Path& folder) const {
  const LayerManifest manifest{.id = random_name(), .size_bytes = size_of(folder)};
  if (manifest.size_bytes > max_bytes_) {
    throw Error(Code::kTooLarge,
                concat("the environment takes ", manifest.size_bytes >> 20,
                       " MiB, which is more than the whole cache, plugins.python.cache_mb"));
  }
  replace_file(folder / kManifestFile, encode(manifest));
}

void Layers::evict() const {
  std::multimap<fs::file_time_type, std::pair<Path, std::int64_t>> by_last_use;
  std::int64_t total = 0;
  for (const fs::directory_entry& item : fs::directory_iterator(root_)) {
    const Path manifest = item.path() / kManifestFile;
    if (item.path().has_extension()) {
      sweep_if_abandoned(item.path());
    } else if (const std::optional<std::string> text = try_read_file(manifest)) {
      std::error_code gone;
      const std::int64_t size = decode<LayerManifest>(*text).size_bytes;
      by_last_use.emplace(fs::last_write_time(manifest, gone), std::pair(item.path(), size));
      total += size;
    }
  }

  for (const auto& [last_use, entry] : by_last_use) {
    if (total > max_bytes_ && remove_unless_held(entry.first)) {
      total -= entry.second;
    }
  }
}

}  // namespace cloche::python
