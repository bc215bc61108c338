// A store of snapshots. This one keeps a copy of each in a folder.
#include "cloche/plugin.h"

#include "cloche/api/store.h"
#include "cloche/files.h"
#include "config.schema.h"

namespace {

using namespace cloche;
namespace fs = std::filesystem;

void copy_files(const Path& from, const Path& to) {
  for (const fs::directory_entry& file : fs::directory_iterator(from)) {
    copy_sparse(file, to / file.path().filename());
  }
}

class Store : public Plugin {
 public:
  using Config = schema::Config;
  static constexpr auto kProvides = interfaces(api::store::kInterface);

  Store(const api::Setup& setup, const Config& config) {
    const Path root = Path(setup.config_dir) / config.folder.value_or(setup.data_dir);
    make_private_dirs(whole_ = root / "whole");
    make_private_dirs(partial_ = root / "partial");

    serve(api::store::kPut, &Store::put);
    serve(api::store::kGet, &Store::get);
    serve(api::store::kRemove, &Store::remove);
  }

 private:
  // A key holds a whole snapshot or none, even after a crash.
  Task<> put(api::StoreTransfer snapshot) {
    return blocking([this, snapshot] {
      if (!fs::exists(whole_ / snapshot.key)) {
        const Path copy = partial_ / snapshot.key;
        remove_tree(copy);
        make_private_dirs(copy);
        copy_files(snapshot.folder, copy);
        sync_contents(copy);
        fs::rename(copy, whole_ / snapshot.key);
        sync_file(whole_);
      }
    });
  }

  Task<> get(api::StoreTransfer snapshot) {
    return blocking([this, snapshot] {
      if (!fs::exists(whole_ / snapshot.key)) {
        throw Error(Code::kNotFound, "the store has no snapshot " + snapshot.key);
      }
      copy_files(whole_ / snapshot.key, snapshot.folder);
    });
  }

  Task<> remove(api::StoreKey snapshot) {
    return blocking([this, snapshot] {
      withdraw_tree(whole_ / snapshot.key);
      remove_tree(partial_ / snapshot.key);
    });
  }

  Path whole_;
  Path partial_;
};

}  // namespace

CLOCHE_PLUGIN(Store);
