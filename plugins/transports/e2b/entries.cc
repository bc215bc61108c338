#include "plugins/transports/e2b/entries.h"

#include <charconv>

#include "plugins/transports/e2b/accounts.h"
#include "plugins/transports/e2b/errors.h"

namespace cloche::e2b {
namespace {

constexpr unsigned kPermissionBits = 0777;

// An SDK leaves out of a listing what has no type, so a socket or a device is a file.
EntryType type_of(const api::FileInfo& file) {
  return file.type == api::FileType::kDirectory ? EntryType::kFileTypeDirectory
                                                : EntryType::kFileTypeFile;
}

unsigned mode_of(const api::FileInfo& file) {
  unsigned mode = 0;
  std::from_chars(file.mode.data(), file.mode.data() + file.mode.size(), mode, 8);
  return mode & kPermissionBits;
}

// As Go writes them, which E2B's users know.
std::string permissions_of(const api::FileInfo& file) {
  std::string text = "-";
  if (file.type == api::FileType::kDirectory) {
    text = "d";
  } else if (file.type == api::FileType::kSymlink) {
    text = "L";
  }

  const unsigned mode = mode_of(file);
  unsigned bit = 0400;
  for (const char letter : std::string_view("rwxrwxrwx")) {
    text += (mode & bit) != 0 ? letter : '-';
    bit >>= 1;
  }
  return text;
}

}  // namespace

Task<EntryInfo> Entries::describe(api::FileInfo file) {
  EntryInfo entry{.name = file.name,
                  .path = file.path,
                  .type = type_of(file),
                  .size = file.size,
                  .mode = mode_of(file),
                  .permissions = permissions_of(file),
                  .modified_time = file.modified_at,
                  .is_symlink = file.type == api::FileType::kSymlink,
                  .symlink_target = file.link_target};
  entry.owner = co_await look_up(users_, file.uid);
  entry.group = co_await look_up(groups_, file.gid);
  if (entry.is_symlink) {
    entry.type = co_await type_behind_link(file.path);
  }
  co_return entry;
}

Task<EntryInfo> Entries::at(std::string path) {
  const api::StatQuery query{.path = std::move(path), .user = kRoot};
  api::FileInfo file = co_await box_->operate(api::files::kStat, query);
  co_return co_await describe(std::move(file));
}

Task<std::string> Entries::look_up(Names& names, std::int64_t id) {
  if (id == 0) {
    co_return "root";
  }

  if (!names.by_id) {
    const std::vector<Identity> identities = co_await read_identities(*box_, names.file);
    names.by_id.emplace();
    for (const Identity& identity : identities) {
      names.by_id->emplace(identity.id, identity.name);
    }
  }
  const auto found = names.by_id->find(id);
  co_return found == names.by_id->end() ? std::to_string(id) : found->second;
}

Task<EntryType> Entries::type_behind_link(std::string path) const {
  const api::StatQuery query{.path = std::move(path), .user = kRoot, .follow = true};
  const std::optional<api::FileInfo> target =
      co_await unless<Code::kNotFound, Code::kPermissionDenied, Code::kInvalidArgument>(
          box_->operate(api::files::kStat, query));
  co_return target ? type_of(*target) : EntryType::kFileTypeSymlink;
}

}  // namespace cloche::e2b
