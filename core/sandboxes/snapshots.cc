#include "core/sandboxes/snapshots.h"

#include "cloche/api/images.h"
#include "cloche/api/store.h"
#include "cloche/cache.h"
#include "cloche/call.h"
#include "cloche/host.h"
#include "cloche/random.h"

namespace cloche::core {
namespace {

namespace fs = std::filesystem;

// It is out of sight before this first waits.
Task<> withdraw(Path folder) {
  const Path hidden = hide_tree(folder);
  const auto remove = [&hidden] { remove_tree(hidden); };
  co_await blocking(remove);
}

}  // namespace

Task<> Snapshots::recover(std::set<std::string> needed) {
  if (lasting_) {
    co_await choose_store();
  }

  std::error_code none_yet;
  for (const fs::directory_entry& folder : fs::directory_iterator(root_, none_yet)) {
    if (!needed.contains(folder.path().filename())) {
      remove_tree(folder);
    }
  }
  for (const std::string& id : stored_.keys()) {
    if (!needed.contains(id)) {
      tasks_->spawn(remove_from_store(id));
    }
  }
}

Task<> Snapshots::choose_store() {
  const std::vector<std::string> stores = co_await providers_of(api::store::kInterface);
  for (const std::string& store : stores) {
    api::StoreInfo info;
    co_await quietly(keep(call(store, api::store::kDescribe, kNothing), info));
    if (!store_ || (info.shared && !is_store_shared_)) {
      store_ = store;
      is_store_shared_ = info.shared;
    }
  }
}

bool Snapshots::is_shared(const std::string& id) const {
  const StoredRecord* stored = stored_.find(id);
  return is_store_shared_ && stored != nullptr && stored->store == store_;
}

void Snapshots::borrow(const std::string& id) {
  stored_.save(id, {.store = store_, .borrowed = true});
}

bool Snapshots::is_borrowed(const std::string& id) const {
  const StoredRecord* stored = stored_.find(id);
  return stored != nullptr && stored->borrowed;
}

Task<bool> Snapshots::is_still_stored(std::string id) const {
  const api::StoreKey key{.key = std::move(id)};
  try {
    co_await call(store_.value_or(""), api::store::kFind, key);
    co_return true;
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) {
      throw;
    }
  }
  co_return false;
}

void Snapshots::own(const std::string& id) {
  stored_.save(id, {.store = store_});
}

Task<Snapshots::Taken> Snapshots::take(api::SnapshotOrder order) {
  Taken taken{.id = random_name()};
  order.folder = root_ / taken.id;
  make_private_dirs(order.folder);

  taken.report = co_await or_undo(call(order.machine.backend, api::backend::kSnapshot, order),
                                  withdraw(order.folder));
  co_return taken;
}

Snapshots::Use Snapshots::use(const std::string& id) {
  Use use = uses_[id].lock();
  if (!use) {
    use = Use(this, [this, id](void* /*nothing*/) {
      uses_.erase(id);
      use_ended_.notify();
    });
    uses_[id] = use;
  }
  return use;
}

Task<Path> Snapshots::fetch(std::string id) {
  if (!note_use(root_ / id)) {
    co_await fetches_.join(id, fetch_from_store(id));
  }
  co_return root_ / id;
}

Task<> Snapshots::fetch_from_store(std::string id) {
  const Use held = use(id);
  const api::StoreTransfer transfer{.key = id, .folder = root_ / concat(id, ".draft")};
  try {
    if (stored_.find(id) == nullptr) {
      throw Error(Code::kNotFound, concat(root_ / id, " has been removed"));
    }
    make_private_dirs(transfer.folder);
    co_await or_undo(call(stored_.find(id)->store.value_or(""), api::store::kGet, transfer),
                     withdraw(transfer.folder));
  } catch (const Error& error) {
    throw Error(error.code() == Code::kNotFound ? Code::kConflict : error.code(),
                concat("cannot fetch the snapshot ", id, ": ", error.what()));
  }

  const auto publish = [&] {
    sync_contents(transfer.folder);
    fs::rename(transfer.folder, root_ / id);
  };
  co_await or_undo(blocking(publish), withdraw(transfer.folder));
}

Task<> Snapshots::store(std::string id, std::string image_digest) {
  if (!store_) {
    co_return;
  }
  const Use held = use(id);
  if (is_store_shared_) {
    const api::ImageName image{.name = std::move(image_digest)};
    co_await call(api::images::kShare, image);
  }

  own(id);
  const api::StoreTransfer transfer{.key = id, .folder = root_ / id};
  co_await call(store_.value_or(""), api::store::kPut, transfer);
}

Task<> Snapshots::drop_copy(std::string id, Duration unused) {
  std::error_code gone;
  const auto age = fs::file_time_type::clock::now() - fs::last_write_time(root_ / id, gone);
  if (gone || age < unused || !store_ || stored_.find(id) == nullptr || uses_.contains(id)) {
    co_return;
  }

  // It is still needed, so half of it must never be left under its name.
  if (const Path hidden = hide_tree(root_ / id); hidden != root_ / id) {
    co_await withdraw(hidden);
  }
}

Task<> Snapshots::drop(std::string id) {
  if (uses_.contains(id)) {
    tasks_->spawn(drop_when_unused(id));
  } else {
    co_await shielded(drop_when_unused(id));
  }
}

Task<> Snapshots::drop_when_unused(std::string id) {
  while (uses_.contains(id)) {
    co_await use_ended_.wait();
  }
  co_await database_->sync();  // Or a power cut could bring back a record that names it.
  co_await withdraw(root_ / id);
  co_await remove_from_store(id);
}

Task<> Snapshots::remove_from_store(std::string id) {
  if (stored_.find(id) == nullptr) {
    co_return;
  }

  try {
    const api::StoreKey key{.key = id};
    if (const StoredRecord stored = *stored_.find(id); !stored.borrowed) {
      co_await call(stored.store.value_or(""), api::store::kRemove, key);
    }
    stored_.erase(id);
  } catch (const Error& error) {
    log(CLOCHE_LOG_WARNING, "leaving the snapshot ", id,
        " in the store until the next start: ", error.what());
  }
}

api::Contents choose_contents(const api::BackendInfo& backend, std::optional<api::Contents> asked) {
  const std::optional<api::Contents> most = backend.capabilities.snapshots;
  if (!most) {
    throw Error(Code::kUnsupported, concat("the ", backend.name, " backend takes no snapshots"));
  }
  if (asked > most) {
    throw Error(Code::kUnsupported,
                concat("the ", backend.name, " backend cannot snapshot memory; ask for the ",
                       "contents \"disk\", or use the microvm backend"));
  }
  return asked.value_or(*most);
}

}  // namespace cloche::core
