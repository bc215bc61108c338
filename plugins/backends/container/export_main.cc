// cloche-export: the chore that writes the tree at /image to its stream, as a tar archive for an
// engine. It adds the files in /injected, and the tree's index. See libs/layers/injection.h.
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>

#include <map>
#include <memory>

#include "libs/jail/chore_main.h"
#include "libs/layers/baseline.h"
#include "libs/layers/injection.h"
#include "libs/tree/walk.h"

namespace cloche::container {
namespace {

namespace fs = std::filesystem;

using Entry = std::unique_ptr<archive_entry, void (*)(archive_entry*)>;

Entry entry_for(const Path& path, mode_t mode) {
  Entry entry(::archive_entry_new(), ::archive_entry_free);
  ::archive_entry_copy_pathname(entry.get(), path.relative_path().c_str());
  ::archive_entry_set_mode(entry.get(), mode);
  return entry;
}

class Export {
 public:
  Export() {
    ::archive_write_set_format_pax_restricted(writer_.get());
    ::archive_write_set_options(writer_.get(), "xattrheader=SCHILY");
    ::archive_write_set_bytes_per_block(writer_.get(), kBulkChunkSize);
    ::archive_write_set_bytes_in_last_block(writer_.get(), 1);
    expect(::archive_write_open_fd(writer_.get(), jail::kChoreStream));
  }

  void run() {
    tree::walk("/image", {.visit = [this](const tree::Entry& found) { return add(found); }});

    const Path folder = layers::kInjectedFolder;
    add_own(folder, S_IFDIR | 0700, "");
    add_own(folder / layers::kInjectedIndex, S_IFREG | 0400, index_);
    for (const fs::directory_entry& file : fs::directory_iterator("/injected")) {
      add_own(folder / file.path().filename(), S_IFREG | 0500, read_file(file));
    }

    const fs::file_status tmp = fs::symlink_status("/image/tmp");
    if (!fs::exists(tmp)) {
      add_own("/tmp", S_IFDIR | 01777, "");
    }
    if (!fs::exists(tmp) || fs::is_directory(tmp)) {
      add_own(layers::kInjectedPlaceholder, S_IFREG | 0400, "");
    }
    expect(::archive_write_close(writer_.get()));
  }

 private:
  // A name that is not in the locale's encoding gives a warning, and its bytes all the same.
  void expect(la_ssize_t result) const {
    if (result < ARCHIVE_WARN) {
      throw Error::os(::archive_errno(writer_.get()), "export the image");
    }
  }

  tree::Step add(const tree::Entry& found) {
    if (concat("/", found.relative) == layers::kInjectedFolder) {
      return tree::Step::kSkip;
    }

    // Finer times could be rounded, and the index would then be wrong.
    const struct stat& status = found.status;
    const Entry entry = entry_for(found.relative, status.st_mode);
    ::archive_entry_set_uid(entry.get(), status.st_uid);
    ::archive_entry_set_gid(entry.get(), status.st_gid);
    ::archive_entry_set_mtime(entry.get(), status.st_mtime, 0);
    add_attributes(found.path, entry.get());
    index_ += layers::index_record(found.relative, status);

    Fd file;
    if (S_ISLNK(status.st_mode)) {
      const std::string target = tree::read_link(found.folder, found.name, found.relative);
      ::archive_entry_copy_symlink(entry.get(), target.c_str());
    } else if (S_ISREG(status.st_mode)) {
      const auto [first, is_first] = first_names_.try_emplace(status.st_ino, found.relative);
      if (is_first) {
        file = tree::open_regular(found.folder, found.name, found.relative, O_NOFOLLOW);
        ::archive_entry_set_size(entry.get(), status.st_size);
      } else {
        ::archive_entry_copy_hardlink(entry.get(), first->second.c_str());
      }
    }

    expect(::archive_write_header(writer_.get(), entry.get()));
    while (const std::size_t size = file ? read_blocking(file.get(), buffer_) : 0) {
      expect(::archive_write_data(writer_.get(), buffer_.data(), size));
    }
    return tree::Step::kEnter;
  }

  void add_attributes(const std::string& path, archive_entry* entry) {
    const ssize_t size = ::llistxattr(path.c_str(), buffer_.data(), XATTR_LIST_MAX);
    const std::string names = buffer_.substr(0, std::max<ssize_t>(size, 0));
    for (const std::string_view name : split(names, std::string_view("\0", 1))) {
      const std::string key(name);
      const ssize_t length = ::lgetxattr(path.c_str(), key.c_str(), buffer_.data(), XATTR_SIZE_MAX);
      if (length >= 0 && key != "security.selinux") {
        ::archive_entry_xattr_add_entry(entry, key.c_str(), buffer_.data(), length);
      }
    }
  }

  void add_own(const Path& path, mode_t mode, std::string_view content) const {
    const Entry entry = entry_for(path, mode);
    ::archive_entry_set_size(entry.get(), std::ssize(content));
    expect(::archive_write_header(writer_.get(), entry.get()));
    expect(::archive_write_data(writer_.get(), content.data(), content.size()));
  }

  std::unique_ptr<archive, int (*)(archive*)> writer_{::archive_write_new(), ::archive_write_free};
  std::string buffer_ = std::string(kBulkChunkSize, '\0');
  std::string index_;
  std::map<ino_t, std::string> first_names_;
};

}  // namespace
}  // namespace cloche::container

int main() {
  return cloche::jail::perform_chore([] {
    cloche::container::Export().run();
    return "";
  });
}
