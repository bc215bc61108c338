#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <memory>

#include "cloche/error.h"
#include "libs/tree/gunzip.h"
#include "libs/tree/tar.h"
#include "libs/tree/tree_draft.h"

namespace cloche::tree {
namespace {

[[noreturn]] void refuse_archive(std::string_view why) {
  throw Error(Code::kInvalidArgument, concat("cannot read the tar archive: ", why));
}

class Unpacker {
 public:
  Unpacker(const Source& source, const Path& folder, Trust trust, const Progress& progress)
      : source_(&source), progress_(&progress), allowed_bits_(allowed_bits(trust)), draft_(folder) {
    ::archive_read_support_format_tar(archive_.get());
    if (trust == Trust::kCaller) {
      gunzip_.emplace(source);
    }
  }

  Size unpack() {
    expect(::archive_read_open(archive_.get(), this, nullptr, on_read, nullptr));
    for (archive_entry* entry = nullptr;
         expect(::archive_read_next_header(archive_.get(), &entry)) != ARCHIVE_EOF;) {
      add(entry);
    }

    // libarchive takes a stream that stops between two entries for a whole one.
    if (::archive_filter_bytes(archive_.get(), 0) <=
        ::archive_read_header_position(archive_.get())) {
      refuse_archive("it stops before its end mark, so it was cut short");
    }
    while (!ended_) {
      next_piece();
    }

    draft_.commit();
    return size_;
  }

 private:
  static la_ssize_t on_read(archive* /*archive*/, void* context, const void** data) noexcept {
    auto* self = static_cast<Unpacker*>(context);
    try {
      const std::string_view piece = self->next_piece();
      *data = piece.data();
      return std::ssize(piece);
    } catch (...) {
      self->thrown_ = std::current_exception();
      return -1;
    }
  }

  std::string_view next_piece() {
    if (ended_) {
      return {};
    }
    const std::string_view piece = gunzip_ ? gunzip_->next() : (*source_)();
    ended_ = piece.empty();
    return piece;
  }

  // A name that is not in the locale's encoding gives a warning, and its bytes all the same.
  int expect(int result) const {  // NOLINT(modernize-use-nodiscard)
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
    if (result < 0 && result != ARCHIVE_WARN) {
      const char* cause = ::archive_error_string(archive_.get());
      refuse_archive(cause == nullptr ? "it is damaged" : printable(cause));
    }
    return result;
  }

  void add(archive_entry* entry) {
    const char* name = ::archive_entry_pathname(entry);
    const char* link_target = ::archive_entry_symlink(entry);
    const mode_t type = ::archive_entry_filetype(entry);
    if (name == nullptr || (type == AE_IFLNK && (link_target == nullptr || *link_target == 0))) {
      refuse_archive("an entry has no name, or a link no target");
    }

    const Attributes attributes{.mode = ::archive_entry_perm(entry) & allowed_bits_,
                                .modified = {.tv_sec = ::archive_entry_mtime(entry),
                                             .tv_nsec = ::archive_entry_mtime_nsec(entry)}};
    if (const char* original = ::archive_entry_hardlink(entry)) {
      draft_.add_hard_link(name, original);
    } else if (type == AE_IFREG) {
      add_file(name, ::archive_entry_size(entry), attributes);
    } else if (type == AE_IFDIR) {
      draft_.add_folder(name, attributes);
    } else if (type == AE_IFLNK) {
      draft_.add_symlink(name, link_target, attributes);
    } else if (type == AE_IFIFO) {
      draft_.add_pipe(name, attributes);
    } else {
      refuse_archive(concat("its entry ", quote(name), " is a device"));
    }
    size_.entries += static_cast<int>(Path(name).lexically_normal() != ".");
  }

  // Offsets skip ahead in a sparse file.
  void add_file(std::string_view name, off_t length, const Attributes& attributes) {
    const Fd file = draft_.add_file(name);

    const void* data = nullptr;
    std::size_t size = 0;
    off_t position = 0;
    for (la_int64_t offset = 0;
         expect(::archive_read_data_block(archive_.get(), &data, &size, &offset)) != ARCHIVE_EOF;) {
      if (offset != position) {
        check(::lseek(file.get(), offset, SEEK_SET), "unpack ", quote(name));
      }
      write_to_file(file.get(), {static_cast<const char*>(data), size}, name);
      position = offset + static_cast<off_t>(size);

      size_.bytes += static_cast<std::int64_t>(size);
      if (*progress_) {
        (*progress_)(size_);
      }
    }

    if (position < length) {
      check(::ftruncate(file.get(), length), "unpack ", quote(name));
    }
    TreeDraft::finish_file(file, name, attributes);
  }

  const Source* source_;
  const Progress* progress_;
  mode_t allowed_bits_;
  TreeDraft draft_;
  std::optional<Gunzip> gunzip_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{::archive_read_new(), ::archive_read_free};
  std::exception_ptr thrown_;
  bool ended_ = false;
  Size size_;
};

// umask() tells it only by changing it, under the feet of other threads.
mode_t own_umask() {
  constexpr std::string_view kLabel = "\nUmask:";
  const std::string status = try_read_file("/proc/self/status").value_or("");
  const std::size_t place = status.find(kLabel);
  return place == std::string::npos ? S_IWGRP | S_IWOTH
                                    : std::stoul(status.substr(place + kLabel.size()), nullptr, 8);
}

}  // namespace

mode_t allowed_bits(Trust trust) {
  if (trust == Trust::kCaller) {
    return ALLPERMS;
  }
  return ACCESSPERMS & ~own_umask();
}

Size unpack(const Source& source, const Path& folder, Trust trust, const Progress& progress) {
  return Unpacker(source, folder, trust, progress).unpack();
}

}  // namespace cloche::tree
