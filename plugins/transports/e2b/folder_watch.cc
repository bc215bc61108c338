#include "plugins/transports/e2b/folder_watch.h"

#include "cloche/files.h"
#include "plugins/transports/e2b/accounts.h"
#include "plugins/transports/e2b/entries.h"
#include "plugins/transports/e2b/errors.h"

namespace cloche::e2b {

Task<FolderWatch> FolderWatch::prepare(Visit& visit, WatchRequest request) {
  const Account account = co_await account_of(visit);
  const api::StatQuery query{.path = account.resolve(request.path), .user = kRoot, .follow = true};
  const api::FileInfo folder = co_await visit.box.operate(api::files::kStat, query);
  if (folder.type != api::FileType::kDirectory) {
    throw Error(Code::kInvalidArgument, concat(quote(query.path), " is not a folder"));
  }

  api::Watch order{.path = query.path, .user = kRoot, .recursive = request.recursive};
  co_return FolderWatch(visit.box, std::move(order), request.include_entry);
}

Task<> FolderWatch::follow(LineTaker take) const {
  return box_.follow(api::files::kWatch, order_, std::move(take));
}

std::vector<Change> FolderWatch::changes_in(const api::WatchEvent& event) const {
  const std::string path = event.path.value_or(order_.path);
  switch (event.type.value_or(api::ChangeType::kReady)) {
    case api::ChangeType::kCreated:
      if (event.is_directory.value_or(false)) {
        return {change_to(path, ChangeKind::kEventTypeCreate)};
      }
      // A file that is uploaded appears whole, where E2B's would be made and then written.
      return {change_to(path, ChangeKind::kEventTypeCreate),
              change_to(path, ChangeKind::kEventTypeWrite)};
    case api::ChangeType::kModified:
      return {change_to(path, ChangeKind::kEventTypeWrite)};
    case api::ChangeType::kRemoved:
      return {change_to(path, ChangeKind::kEventTypeRemove)};
    case api::ChangeType::kRenamed:
      return {change_to(event.old_path.value_or(path), ChangeKind::kEventTypeRename),
              change_to(path, ChangeKind::kEventTypeCreate)};
    case api::ChangeType::kOverflow:
      throw_missed_changes();
    case api::ChangeType::kReady:
      break;
  }
  return {};
}

Task<> FolderWatch::add_entries(std::vector<Change>& changes) const {
  if (!with_entries_) {
    co_return;
  }

  Entries entries(box_);
  for (Change& change : changes) {
    if (change.type == ChangeKind::kEventTypeCreate || change.type == ChangeKind::kEventTypeWrite) {
      const std::string path = concat(order_.path, "/", change.name);
      change.entry =
          co_await unless<Code::kNotFound, Code::kPermissionDenied, Code::kInvalidArgument>(
              entries.at(path));
    }
  }
}

Change FolderWatch::change_to(const std::string& path, ChangeKind kind) const {
  const Path name =
      Path(path).lexically_normal().lexically_relative(Path(order_.path).lexically_normal());
  return {.name = name.native(), .type = kind};
}

void throw_missed_changes() {
  throw Error(Code::kNoCapacity,
              "changes came faster than they were read, and some were missed; watch again");
}

}  // namespace cloche::e2b
