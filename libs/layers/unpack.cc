// Everything is made new, by one name, in a folder that we hold open. So no link is ever followed,
// whatever the archive says.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <map>
#include <set>

#include "api/layer.pb.h"
#include "cloche/error.h"
#include "libs/frames/frames.h"
#include "libs/layers/layers.h"
#include "libs/tree/draft.h"
#include "libs/tree/walk.h"

namespace cloche::layers {
namespace {

constexpr std::size_t kOffsetSize = 8;

void require(bool holds) {
  if (!holds) {
    throw Error(Code::kInvalidArgument, "the archive of a file system is damaged or cut short");
  }
}

// A folder or a file that is still being filled.
struct Opened {
  wire::LayerEntry entry;
  Fd fd;
  Path path;
};

std::array<timespec, 2> times_of(const wire::LayerEntry& entry) {
  const timespec time{.tv_sec = entry.modified_seconds(), .tv_nsec = entry.modified_nanoseconds()};
  return {time, time};
}

void require_owner(int result, const wire::LayerEntry& entry) {
  if (result < 0) {
    throw Error(Code::kUnsupported,
                concat(quote(entry.name()), " belongs to ", entry.uid(), ":", entry.gid(),
                       ", and a sandbox here has no such user; see `cloche doctor`"));
  }
}

// A sandbox with a writable mount may set no set-id bit, though a folder can keep the one it has.
void give_mode(const Opened& opened, const std::string& shown) {
  const int result = ::fchmod(opened.fd.get(), opened.entry.mode() & ALLPERMS);
  if (result == 0 || errno != EPERM || (opened.entry.mode() & (S_ISUID | S_ISGID)) == 0) {
    check(result, "unpack ", shown);
  } else if (struct stat status{};
             ::fstat(opened.fd.get(), &status) < 0 || status.st_mode != opened.entry.mode()) {
    throw Error(Code::kUnsupported,
                concat(shown, " has a set-id bit, which a sandbox with a writable mount cannot ",
                       "restore; mount it read-only"));
  }
}

// A change of owner would clear set-id bits and capabilities, so it comes first.
void finish(const Opened& opened) {
  const wire::LayerEntry& entry = opened.entry;
  const int fd = opened.fd.get();
  const std::string shown = quote(opened.path.native());
  if (S_ISREG(entry.mode())) {
    check(::ftruncate(fd, entry.size()), "unpack ", shown);
  }

  require_owner(::fchown(fd, entry.uid(), entry.gid()), entry);
  for (const wire::LayerEntry::Attribute& attribute : entry.attributes()) {
    const std::string& value = attribute.value();
    const int result = ::fsetxattr(fd, attribute.name().c_str(), value.data(), value.size(), 0);
    check(errno == ENOSPC ? result : 0, "unpack ", shown);
  }
  give_mode(opened, shown);
  ::futimens(fd, times_of(entry).data());
}

class Unpacker {
 public:
  Unpacker(const Path& folder, const Unpacking& how)
      : folder_(folder), root_(open_file(folder, O_RDONLY | O_DIRECTORY)), how_(&how) {}

  // False after the last frame.
  bool take(const Frame& frame) {
    if (frame.kind == FrameKind::kEnd) {
      close_down_to(0);
      return false;
    }
    if (frame.kind == FrameKind::kData) {
      if (!excluded_depth_) {
        write_extent(frame.payload);
      }
      return true;
    }

    wire::LayerEntry entry;
    require(entry.ParseFromArray(frame.payload.data(), static_cast<int>(frame.payload.size())));
    if (open_.empty()) {
      require(entry.depth() == 0 && S_ISDIR(entry.mode()));
      open_.push_back({.entry = entry, .fd = open_file(folder_, O_RDONLY)});
    } else if (entry.depth() <= excluded_depth_.value_or(UINT32_MAX)) {
      excluded_depth_.reset();
      add(entry);
    }
    if (excluded_depth_ && entry.inode() != 0 && !first_names_.contains(entry.inode())) {
      passed_over_.insert(entry.inode());
    }
    return true;
  }

 private:
  void close_down_to(std::size_t depth) {
    for (; open_.size() > depth; open_.pop_back()) {
      finish(open_.back());
    }
  }

  void add(const wire::LayerEntry& entry) {
    require(entry.depth() > 0 && entry.depth() <= open_.size());
    require(entry.name().find_first_of(std::string_view("/\0", 2)) == std::string::npos);
    require(!entry.name().empty() && entry.name() != "." && entry.name() != "..");
    close_down_to(entry.depth());
    require(S_ISDIR(open_.back().entry.mode()));

    const int folder = open_.back().fd.get();
    const char* name = entry.name().c_str();
    const Path path = open_.back().path / entry.name();
    const auto expect = [&path](int result) {
      return check(result, "unpack ", quote(path.native()));
    };

    if (is_excluded(path)) {
      excluded_depth_ = entry.depth();
      return;
    }
    if (passed_over_.contains(entry.inode())) {
      throw Error(Code::kConflict,
                  concat("cannot restore ", quote(path.native()), ": it is a hard link to a file ",
                         "that a mount now covers; mount elsewhere"));
    }

    const auto first = first_names_.find(entry.inode());
    if (how_->admit) {
      how_->admit(first == first_names_.end() ? entry.size() : 0);
    }
    const bool is_there = how_->merges && make_way(path, entry);
    if (how_->merges && S_ISCHR(entry.mode())) {
      return;
    }

    if (first != first_names_.end()) {
      expect(::linkat(root_.get(), first->second.c_str(), folder, name, 0));
    } else if (S_ISDIR(entry.mode())) {
      expect(is_there ? 0 : ::mkdirat(folder, name, 0700));
      Fd made(expect(::openat(folder, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC)));
      open_.push_back({.entry = entry, .fd = std::move(made), .path = path});
    } else if (S_ISREG(entry.mode())) {
      Fd made(expect(::openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
      open_.push_back({.entry = entry, .fd = std::move(made), .path = path});
      if (entry.inode() != 0) {
        first_names_[entry.inode()] = path;
      }
    } else {
      expect(make_special(folder, entry));
    }
  }

  [[nodiscard]] bool is_excluded(const Path& path) const {
    return how_->excludes && how_->excludes(path.native());
  }

  // True if the entry is a folder, and one is there to merge it with. What is excluded stays, with
  // the folders that lead to it: it may be somebody's volume.
  [[nodiscard]] bool make_way(const Path& path, const wire::LayerEntry& entry) const {
    const Path place = folder_ / path;
    const bool is_folder = std::filesystem::is_directory(std::filesystem::symlink_status(place));
    if (is_folder && S_ISDIR(entry.mode())) {
      return true;
    }

    const auto remove = [](const tree::Entry& old) {
      ::unlinkat(old.folder, old.name, S_ISDIR(old.status.st_mode) ? AT_REMOVEDIR : 0);
    };
    const auto visit = [&](const tree::Entry& old) {
      if (is_excluded(path / old.relative)) {
        return tree::Step::kSkip;
      }
      if (!S_ISDIR(old.status.st_mode)) {
        remove(old);
      }
      return tree::Step::kEnter;
    };
    if (is_folder) {
      tree::walk(place, {.visit = visit, .leave = remove});
    }
    ::unlinkat(AT_FDCWD, place.c_str(), is_folder ? AT_REMOVEDIR : 0);
    return false;
  }

  static int make_special(int folder, const wire::LayerEntry& entry) {
    const char* name = entry.name().c_str();
    const bool is_link = S_ISLNK(entry.mode());
    require(is_link || S_ISFIFO(entry.mode()) || S_ISCHR(entry.mode()));
    if ((is_link ? ::symlinkat(entry.link_target().c_str(), folder, name)
                 : ::mknodat(folder, name, entry.mode(), 0)) < 0) {
      return -1;
    }

    require_owner(::fchownat(folder, name, entry.uid(), entry.gid(), AT_SYMLINK_NOFOLLOW), entry);
    ::utimensat(folder, name, times_of(entry).data(), AT_SYMLINK_NOFOLLOW);
    return is_link ? 0 : ::fchmodat(folder, name, entry.mode() & ALLPERMS, 0);
  }

  void write_extent(std::string_view extent) {
    require(!open_.empty() && S_ISREG(open_.back().entry.mode()) && extent.size() >= kOffsetSize);
    const Opened& file = open_.back();
    const std::uint64_t offset = read_u32(extent) | std::uint64_t{read_u32(extent.substr(4))}
                                                        << 32U;
    require(offset <= INT64_MAX &&
            std::cmp_less_equal(offset + extent.size() - kOffsetSize, file.entry.size()));

    check(::lseek(file.fd.get(), static_cast<off_t>(offset), SEEK_SET), "unpack ", file.path);
    tree::write_to_file(file.fd.get(), extent.substr(kOffsetSize), file.path.native());
  }

  Path folder_;
  Fd root_;
  const Unpacking* how_;
  std::optional<std::uint32_t> excluded_depth_;  // Of what is being passed over.
  std::vector<Opened> open_;                     // By depth.
  std::map<std::uint64_t, Path> first_names_;
  std::set<std::uint64_t> passed_over_;  // Inodes whose content came with an excluded name.
};

}  // namespace

void unpack_layer(const tree::Source& source, const Path& folder, const Unpacking& how) {
  Unpacker unpacker(folder, how);
  FrameDecoder decoder;
  for (std::string_view piece;;) {
    while (const std::optional<Frame> frame = decoder.next()) {
      if (!unpacker.take(*frame)) {
        return;
      }
    }

    piece = piece.empty() ? source() : piece;
    require(!piece.empty());
    const std::span<char> space = decoder.space();
    const std::size_t taken = piece.copy(space.data(), space.size());
    decoder.filled(taken);
    piece.remove_prefix(taken);
  }
}

}  // namespace cloche::layers
