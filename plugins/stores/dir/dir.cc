// The `dir` store: each snapshot is the folder PATH/v1/KEY. On the file system of the node's data
// folder its files are hard links, so storing one copies nothing.
#include <cstdio>

#include "cloche/api/store.h"
#include "cloche/files.h"
#include "cloche/plugin.h"
#include "plugins/stores/dir/config.schema.h"

namespace cloche::dir_store {
namespace {

namespace fs = std::filesystem;

void share_files(const Path& from, const Path& to) {
  for (const fs::directory_entry& file : fs::directory_iterator(from)) {
    link_or_copy(file, to / file.path().filename());
  }
}

Path draft_of(const Path& entry) {
  return concat(entry, ".draft");
}

void store(const Path& folder, const Path& entry) {
  if (fs::exists(entry)) {
    return;
  }

  const Path draft = draft_of(entry);
  remove_tree(draft);
  try {
    make_private_dirs(draft);
    share_files(folder, draft);
    sync_contents(draft);
    check(::rename(draft.c_str(), entry.c_str()), "publish ", entry);
    sync_file(entry.parent_path());
  } catch (...) {
    remove_tree(draft);
    throw;
  }
}

class DirStore : public Plugin {
 public:
  using Config = dir_store::Config;
  static constexpr auto kProvides = interfaces(api::store::kInterface);

  DirStore(const api::Setup& setup, const Config& config)
      : root_(Path(setup.config_dir) / config.path.value_or(setup.data_dir) / "v1") {
    if (config.path) {
      make_private_dirs(root_);
    }
    serve(api::store::kPut, &DirStore::put);
    serve(api::store::kGet, &DirStore::get);
    serve(api::store::kRemove, &DirStore::remove);
  }

 private:
  Task<> put(api::StoreTransfer transfer) {
    return blocking([folder = Path(transfer.folder), entry = entry_for(transfer.key)] {
      store(folder, entry);
    });
  }

  Task<> get(api::StoreTransfer transfer) {
    return blocking([folder = Path(transfer.folder), entry = entry_for(transfer.key)] {
      if (!fs::exists(entry)) {
        throw Error(Code::kNotFound, concat("the store has no ", entry));
      }
      share_files(entry, folder);
    });
  }

  Task<> remove(api::StoreKey key) {
    return blocking([entry = entry_for(key.key)] {
      const Path draft = draft_of(entry);
      remove_tree(draft);
      if (::rename(entry.c_str(), draft.c_str()) < 0 && errno != ENOENT) {
        remove_tree(entry);  // Even a rename may need room.
      }
      remove_tree(draft);
    });
  }

  [[nodiscard]] Path entry_for(const std::string& key) const {
    if (key.empty() ||
        key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") != std::string::npos) {
      throw Error(Code::kInvalidArgument, concat(quote(key), " is not a store's key"));
    }
    return root_ / key;
  }

  Path root_;
};

}  // namespace
}  // namespace cloche::dir_store

CLOCHE_PLUGIN(cloche::dir_store::DirStore);
