#include "libs/jail/blank_disk.h"

#include "cloche/cache.h"
#include "cloche/program.h"
#include "cloche/text.h"

namespace cloche::jail {
namespace {

// Tables and backups are left unwritten, so that the file is nearly all hole.
Task<> format(const CacheDraft& draft, std::int64_t megabytes, bool journal) {
  const Path file = draft.folder() / kExt4File;
  write_new_file(file, "");
  return run_program(
      {"mkfs.ext4", "-q", "-F", "-b", "4096", "-i", "16384", "-m", "0", "-O",
       concat(journal ? "" : "^", "has_journal,^resize_inode,sparse_super2"), "-E",
       "num_backup_sb=0,lazy_itable_init=1,lazy_journal_init=1,nodiscard,root_owner=0:0", file,
       concat(megabytes, "M")},
      draft.lock());
}

}  // namespace

Task<Path> blank_disk(Path cache_dir, std::int64_t megabytes) {
  const Path entry = cache_dir / "disks/v1" / concat(megabytes, "M");
  if (const auto draft = co_await CacheDraft::unless_present(entry)) {
    // A layer does not survive a crash of its kernel anyway.
    co_await format(*draft, megabytes, false);
    co_await draft->publish(entry);
  }
  co_return entry / kExt4File;
}

Task<Path> volume_disk(api::VolumeOrder volume) {
  if (const auto draft = co_await CacheDraft::unless_present(volume.folder)) {
    co_await format(*draft, volume.size_mb, true);

    // Databases and `git clone` want an empty folder, and any user may be the one to fill it.
    for (const char* change : {"rmdir lost+found", "set_inode_field / mode 041777"}) {
      const std::vector<std::string> argv{"debugfs", "-w", "-R", change,
                                          draft->folder() / kExt4File};
      co_await run_program(argv, draft->lock());
    }
    co_await draft->publish(volume.folder);
  }
  co_return Path(volume.folder) / kExt4File;
}

}  // namespace cloche::jail
