#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <memory>

#include "libs/tree/tar.h"
#include "libs/tree/walk.h"

namespace cloche::tree {
namespace {

bool is_packed(const struct stat& status) {
  return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode) ||
         S_ISFIFO(status.st_mode);
}

// Tells which files are further names of one already seen.
class HardLinks {
 public:
  const std::string* original_of(const Entry& entry) {
    if (!S_ISREG(entry.status.st_mode) || entry.status.st_nlink < 2) {
      return nullptr;
    }
    const auto [found, is_new] =
        names_.try_emplace({entry.status.st_dev, entry.status.st_ino}, entry.relative);
    return is_new ? nullptr : &found->second;
  }

 private:
  std::map<std::pair<dev_t, ino_t>, std::string> names_;
};

class Packer {
 public:
  Packer(const Sink& sink, const Progress& progress) : sink_(&sink), progress_(&progress) {
    // GNU's format takes names as bytes, where pax would want to know their encoding.
    expect(::archive_write_set_format_gnutar(archive_.get()));
    expect(::archive_write_set_bytes_per_block(archive_.get(), kChunkSize));
    expect(::archive_write_set_bytes_in_last_block(archive_.get(), 1));
    expect(::archive_write_open(archive_.get(), this, nullptr, on_write, nullptr));
  }

  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;

  // An unfinished archive must not get its end mark.
  ~Packer() {
    sink_ = nullptr;
    archive_.reset();
  }

  Size pack(const Path& folder) {
    struct stat root{};
    check(::stat(folder.c_str(), &root), "read ", quote(folder.native()));
    if (!S_ISDIR(root.st_mode)) {
      throw Error(Code::kInvalidArgument, concat(quote(folder.native()), " is not a folder"));
    }
    describe(".", root);
    write_header();

    walk(folder, {.visit = [this](const Entry& entry) { return add(entry); }});
    expect(::archive_write_close(archive_.get()));
    return size_;
  }

 private:
  static la_ssize_t on_write(archive* /*archive*/, void* context, const void* data,
                             std::size_t size) noexcept {
    auto* self = static_cast<Packer*>(context);
    try {
      if (self->sink_ != nullptr) {
        (*self->sink_)({static_cast<const char*>(data), size});
      }
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      self->thrown_ = std::current_exception();
      return -1;
    }
  }

  void expect(la_ssize_t result) const {
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
    if (result < ARCHIVE_WARN) {
      const char* cause = ::archive_error_string(archive_.get());
      throw Error(Code::kInternal,
                  concat("cannot write an archive: ", cause != nullptr ? cause : ""));
    }
  }

  void describe(std::string_view name, const struct stat& status) {
    ::archive_entry_clear(header_.get());
    ::archive_entry_copy_stat(header_.get(), &status);
    ::archive_entry_copy_pathname(header_.get(), std::string(name).c_str());
  }

  void write_header() { expect(::archive_write_header(archive_.get(), header_.get())); }

  Step add(const Entry& entry) {
    if (!is_packed(entry.status)) {
      return Step::kSkip;
    }

    describe(entry.relative, entry.status);
    try {
      if (const std::string* original = hard_links_.original_of(entry)) {
        ::archive_entry_copy_hardlink(header_.get(), original->c_str());
      } else if (S_ISLNK(entry.status.st_mode)) {
        ::archive_entry_copy_symlink(header_.get(),
                                     read_link(entry.folder, entry.name, entry.path).c_str());
      } else if (S_ISREG(entry.status.st_mode)) {
        add_file(entry);
        return Step::kSkip;
      }
    } catch (const Error& error) {
      if (error.os_error() != ENOENT) {
        throw;
      }
      return Step::kSkip;
    }

    write_header();
    ++size_.entries;
    return Step::kEnter;
  }

  // A file that changes meanwhile is cut or padded to the size in its header.
  void add_file(const Entry& entry) {
    const Fd file = open_regular(entry.folder, entry.name, entry.path, O_NOFOLLOW);
    write_header();
    ++size_.entries;

    for (std::size_t left = entry.status.st_size; left > 0;) {
      const std::size_t size =
          check(::read(file.get(), buffer_.data(), std::min(left, buffer_.size())), "read ",
                quote(entry.path));
      expect(::archive_write_data(archive_.get(), buffer_.data(), size));
      left = size == 0 ? 0 : left - size;

      size_.bytes += static_cast<std::int64_t>(size);
      if (*progress_) {
        (*progress_)(size_);
      }
    }
  }

  const Sink* sink_;
  const Progress* progress_;
  std::exception_ptr thrown_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{::archive_write_new(), ::archive_write_free};
  std::unique_ptr<archive_entry, void (*)(archive_entry*)> header_{::archive_entry_new(),
                                                                   ::archive_entry_free};
  HardLinks hard_links_;
  std::string buffer_ = std::string(kChunkSize, '\0');
  Size size_;
};

}  // namespace

Size measure(const Path& folder, const Progress& progress) {
  Size size;
  HardLinks hard_links;
  const auto count = [&](const Entry& entry) {
    size.entries += static_cast<int>(is_packed(entry.status));
    if (S_ISREG(entry.status.st_mode) && hard_links.original_of(entry) == nullptr) {
      size.bytes += entry.status.st_size;
    }
    if (progress) {
      progress(size);
    }
    return Step::kEnter;
  };
  walk(folder, {.visit = count});
  return size;
}

Size pack(const Path& folder, const Sink& sink, const Progress& progress) {
  return Packer(sink, progress).pack(folder);
}

}  // namespace cloche::tree
