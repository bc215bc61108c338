#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <map>

#include "api/layer.pb.h"
#include "libs/frames/frames.h"
#include "libs/layers/layers.h"
#include "libs/tree/walk.h"

namespace cloche::layers {
namespace {

bool is_packed(const struct stat& status) {
  const bool whiteout = S_ISCHR(status.st_mode) && status.st_rdev == 0;
  return whiteout || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ||
         S_ISLNK(status.st_mode) || S_ISFIFO(status.st_mode);
}

wire::LayerEntry describe(const struct stat& status) {
  wire::LayerEntry entry;
  entry.set_mode(status.st_mode);
  entry.set_uid(status.st_uid);
  entry.set_gid(status.st_gid);
  entry.set_modified_seconds(status.st_mtim.tv_sec);
  entry.set_modified_nanoseconds(status.st_mtim.tv_nsec);
  if (S_ISREG(status.st_mode)) {
    entry.set_size(status.st_size);
  }
  return entry;
}

class Packer {
 public:
  Packer(const tree::Sink& sink, const Packing& how) : sink_(&sink), how_(&how) {}

  void pack(const Path& folder) {
    struct stat root{};
    check(::stat(folder.c_str(), &root), "read ", folder);
    emit(FrameKind::kMessage, describe(root).SerializeAsString());

    tree::walk(folder,
               {.visit = [this](const tree::Entry& found) { return add_if_there(found); },
                .leave = [this](const tree::Entry& found) { leave(found.relative, found.depth); }});
    leave("", 0);
    emit(FrameKind::kEnd, "");
    (*sink_)(unsent_);
  }

 private:
  tree::Step add_if_there(const tree::Entry& found) {
    forget_below(found.depth - 1);
    const bool changed =
        how_->baseline == nullptr || how_->baseline->has_changed(found.relative, found.status);
    if (how_->excludes && how_->excludes(found.relative)) {
      return tree::Step::kSkip;
    }

    try {
      if (is_packed(found.status) && (changed || S_ISDIR(found.status.st_mode))) {
        add(found, changed);
      }
      return tree::Step::kEnter;
    } catch (const Error& error) {
      if (error.os_error() != ENOENT) {
        throw;
      }
      return tree::Step::kSkip;
    }
  }

  void leave(std::string_view folder, unsigned depth) {
    if (how_->baseline == nullptr) {
      return;
    }
    forget_below(depth);
    for (const std::string& name : how_->baseline->gone_from(folder)) {
      wire::LayerEntry whiteout;
      whiteout.set_depth(depth + 1);
      whiteout.set_name(name);
      whiteout.set_mode(S_IFCHR);
      announce(whiteout);
    }
  }

  void forget_below(unsigned depth) {
    std::erase_if(unannounced_, [depth](const auto& folder) { return folder.depth() > depth; });
  }

  void announce(const wire::LayerEntry& entry) {
    for (const wire::LayerEntry& folder : std::exchange(unannounced_, {})) {
      emit(FrameKind::kMessage, folder.SerializeAsString());
    }
    emit(FrameKind::kMessage, entry.SerializeAsString());
  }

  void add(const tree::Entry& found, bool changed) {
    struct stat status = found.status;
    Fd file;
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
      constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
      file = Fd(check(::openat(found.folder, found.name, kFlags), "read ", quote(found.relative)));

      // A rename may have put another file in its place.
      check(::fstat(file.get(), &status), "read ", quote(found.relative));
    }

    const mode_t mode = status.st_mode;
    wire::LayerEntry entry = describe(status);
    entry.set_depth(found.depth);
    entry.set_name(found.name);
    if (S_ISLNK(mode)) {
      entry.set_link_target(tree::read_link(found.folder, found.name, found.relative));
    } else if (file) {
      read_attributes(file, entry);
    }

    if (!changed) {
      unannounced_.push_back(std::move(entry));
      return;
    }

    // An overlay's layers may use the same inode numbers.
    bool is_first_name = true;
    if (S_ISREG(mode) && status.st_nlink > 1) {
      const auto [known, is_new] =
          inodes_.try_emplace({status.st_dev, status.st_ino}, inodes_.size() + 1);
      entry.set_inode(known->second);
      is_first_name = is_new;
    }

    announce(entry);
    if (S_ISREG(mode) && is_first_name) {
      add_extents(file, entry.size(), found.relative);
    }
  }

  void read_attributes(const Fd& file, wire::LayerEntry& entry) {
    const ssize_t size = ::flistxattr(file.get(), buffer_.data(), XATTR_LIST_MAX);
    const std::string names = buffer_.substr(0, std::max<ssize_t>(size, 0));

    for (const std::string_view name : split(names, std::string_view("\0", 1))) {
      const ssize_t length =
          ::fgetxattr(file.get(), std::string(name).c_str(), buffer_.data(), XATTR_SIZE_MAX);
      if (length >= 0) {
        wire::LayerEntry::Attribute& attribute = *entry.add_attributes();
        attribute.set_name(std::string(name));
        attribute.set_value(buffer_.substr(0, length));
      }
    }
  }

  void add_extents(const Fd& file, off_t size, std::string_view shown) {
    for_each_extent(file.get(), size, [&](off_t offset, off_t end) {
      for (ssize_t got = 1; got > 0 && offset < end; offset += got) {
        const std::size_t wanted = std::min<std::size_t>(end - offset, buffer_.size());
        got = check(::pread(file.get(), buffer_.data(), wanted, offset), "read ", quote(shown));

        std::string extent;
        append_u32(extent, static_cast<std::uint32_t>(offset));
        append_u32(extent, static_cast<std::uint32_t>(static_cast<std::uint64_t>(offset) >> 32U));
        emit(FrameKind::kData, extent.append(buffer_, 0, got));
      }
    });
  }

  void emit(FrameKind kind, std::string_view payload) {
    if (unsent_.size() >= kChunkSize) {
      (*sink_)(unsent_);
      unsent_.clear();
    }
    append_frame(unsent_, kind, payload);
  }

  const tree::Sink* sink_;
  const Packing* how_;
  std::string unsent_;
  std::string buffer_ = std::string(kBulkChunkSize, '\0');
  std::map<std::pair<dev_t, ino_t>, std::uint64_t> inodes_;

  // The folders that we are in and that have not changed. They are packed if something in them is.
  std::vector<wire::LayerEntry> unannounced_;
};

}  // namespace

void pack_layer(const Path& folder, const tree::Sink& sink, const Packing& how) {
  Packer(sink, how).pack(folder);
}

}  // namespace cloche::layers
