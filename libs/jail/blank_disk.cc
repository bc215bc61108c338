#include "libs/jail/blank_disk.h"

#include "cloche/cache.h"
#include "cloche/program.h"
#include "cloche/text.h"

namespace cloche::jail {

Task<Path> blank_disk(Path cache_dir, std::int64_t megabytes) {
  constexpr const char* kFile = "disk.ext4";
  const Path entry = cache_dir / "disks/v1" / concat(megabytes, "M");

  if (const auto draft = co_await CacheDraft::unless_present(entry)) {
    // No journal, backups or inode tables: a layer does not survive a crash of its kernel anyway,
    // and what is not written here need not be copied for each sandbox.
    replace_file(draft->folder() / kFile, "");
    const std::vector<std::string> argv{
        "mkfs.ext4",
        "-q",
        "-F",
        "-b",
        "4096",
        "-i",
        "16384",
        "-m",
        "0",
        "-O",
        "^has_journal,^resize_inode,sparse_super2",
        "-E",
        "num_backup_sb=0,lazy_itable_init=1,nodiscard,root_owner=0:0",
        draft->folder() / kFile,
        concat(megabytes, "M")};
    co_await run_program(argv, draft->lock());
    co_await draft->publish(entry);
  }
  co_return entry / kFile;
}

}  // namespace cloche::jail
