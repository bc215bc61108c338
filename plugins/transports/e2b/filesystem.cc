#include "plugins/transports/e2b/filesystem.h"

#include <algorithm>

#include "cloche/files.h"
#include "plugins/transports/e2b/entries.h"
#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/ownership.h"
#include "plugins/transports/e2b/site.h"

namespace cloche::e2b {
namespace {

constexpr const char* kWatchHeartbeat = R"({"keepalive":{}})";

// E2B's listing has no pages.
constexpr std::int64_t kEntriesPerPage = 10000;
constexpr std::size_t kMaxEntries = 100000;

Task<EntryReply> reply_with(const Box& box, std::string path) {
  Entries entries(box);
  EntryReply reply;
  reply.entry = co_await entries.at(std::move(path));
  co_return reply;
}

Task<EntryReply> stat_entry(Visit& visit, PathRequest request) {
  const Account account = co_await account_of(visit);
  co_return co_await reply_with(visit.box, account.resolve(request.path));
}

Task<EntryReply> make_folder(Visit& visit, PathRequest request) {
  const Account account = co_await account_of(visit);
  const std::string path = account.resolve(request.path);

  const std::optional<api::FileInfo> existing = co_await find_file(visit.box, path);
  if (existing && existing->type == api::FileType::kDirectory) {
    throw Error(Code::kConflict, concat("the folder ", quote(path), " exists already"));
  }
  if (existing) {
    throw Error(Code::kInvalidArgument, concat(quote(path), " exists, and is not a folder"));
  }

  Owner owner(visit.box, account.user);
  Making making = co_await owner.plan_folder(path);
  const api::NewFile folder{.path = path, .user = making.user};
  co_await visit.box.operate(api::files::kMakeFolder, folder);
  co_await owner.take(std::move(making));
  co_return co_await reply_with(visit.box, path);
}

Task<EntryReply> move_entry(Visit& visit, MoveRequest request) {
  const Account account = co_await account_of(visit);
  const api::Move order{.from = account.resolve(request.source),
                        .to = account.resolve(request.destination),
                        .user = kRoot,
                        .overwrite = true};

  Owner owner(visit.box, account.user);
  Making folders = co_await owner.plan_folder(Path(order.to).parent_path().native());
  folders.user = kRoot;
  co_await visit.box.operate(api::files::kMove, order);
  co_await owner.take(std::move(folders));
  co_return co_await reply_with(visit.box, order.to);
}

// What is not there is no error.
Task<api::Empty> remove_entry(Visit& visit, PathRequest request) {
  if (request.path.empty()) {
    throw Error(Code::kInvalidArgument, "give the path to remove");
  }

  const Account account = co_await account_of(visit);
  const api::Removal removal{
      .path = account.resolve(request.path), .user = kRoot, .recursive = true};
  co_await unless<Code::kNotFound>(visit.box.operate(api::files::kRemove, removal));
  co_return kNothing;
}

Task<EntryList> list_folder(Visit& visit, ListRequest request) {
  const Account account = co_await account_of(visit);
  api::ListQuery query{.path = account.resolve(request.path),
                       .user = kRoot,
                       .depth = std::max<std::int64_t>(request.depth, 1),
                       .limit = kEntriesPerPage};
  Entries entries(visit.box);

  EntryList list;
  for (bool more = true; more;) {
    api::Listing page = co_await visit.box.operate(api::files::kList, query);
    if (list.entries.size() + page.entries.size() > kMaxEntries) {
      throw Error(Code::kInvalidArgument, concat(quote(query.path), " has over ", kMaxEntries,
                                                 " entries at that depth; list less of it"));
    }

    for (api::FileInfo& file : page.entries) {
      EntryInfo entry = co_await entries.describe(std::move(file));
      list.entries.push_back(std::move(entry));
    }
    query.cursor = std::move(page.next_cursor);
    more = query.cursor.has_value();
  }
  co_return list;
}

Task<> pass_changes_on(const FolderWatch& watch, Stream& stream, std::string line) {
  const auto event = decode<api::WatchEvent>(line);
  if (event.type == api::ChangeType::kReady) {
    const WatchNews news{.start = kNothing};
    co_await stream.send(news);
  }

  std::vector<Change> changes = watch.changes_in(event);
  co_await watch.add_entries(changes);
  for (Change& change : changes) {
    const WatchNews news{.filesystem = std::move(change)};
    co_await stream.send(news);
  }
}

Task<> watch_folder(Visit& visit, Stream& stream) {
  const WatchRequest request = co_await stream.receive_only<WatchRequest>();
  const FolderWatch watch = co_await FolderWatch::prepare(visit, request);
  const LineTaker relay = [&watch, &stream](std::string line) {
    return pass_changes_on(watch, stream, std::move(line));
  };
  co_await guarded(watch.follow(relay), stream.attend(kWatchHeartbeat));
}

Task<WatcherId> create_watcher(Visit& visit, WatchRequest request) {
  FolderWatch watch = co_await FolderWatch::prepare(visit, request);
  WatcherId watcher;
  watcher.watcher_id = co_await visit.request.site.watchers.add(std::move(watch));
  co_return watcher;
}

Task<Changes> poll_watcher(Visit& visit, WatcherId watcher) {
  Changes changes;
  changes.events = co_await visit.request.site.watchers.poll(visit.box, watcher.watcher_id);
  co_return changes;
}

Task<api::Empty> remove_watcher(Visit& visit, WatcherId watcher) {
  visit.request.site.watchers.remove(visit.box, watcher.watcher_id);
  co_return kNothing;
}

}  // namespace

const Service& filesystem_service() {
  static const Service kService{
      {"Stat", unary(stat_entry)},
      {"MakeDir", unary(make_folder)},
      {"Move", unary(move_entry)},
      {"Remove", unary(remove_entry)},
      {"ListDir", unary(list_folder)},
      {"WatchDir", streaming(watch_folder)},
      {"CreateWatcher", unary(create_watcher)},
      {"GetWatcherEvents", unary(poll_watcher)},
      {"RemoveWatcher", unary(remove_watcher)},
  };
  return kService;
}

}  // namespace cloche::e2b
