// Watches a tree with inotify. A host that reads slowly holds this up, the kernel's queue fills,
// and that is reported as an overflow: so memory is bounded and no loss goes unmentioned.
#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <map>

#include "guest/daemon/files/files.h"
#include "guest/daemon/files/globs.h"
#include "libs/tree/draft.h"
#include "libs/tree/walk.h"

namespace cloche::guest {
namespace {

using tree::Step;
using wire::Change;

constexpr std::uint32_t kEvents = IN_CREATE | IN_DELETE | IN_MODIFY | IN_ATTRIB | IN_MOVE |
                                  IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR | IN_EXCL_UNLINK;

// The halves of a rename are queued one after the other, but not at one stroke.
constexpr int kRenameWaitMs = 20;

struct Subject {
  std::string path;
  bool is_folder;
  bool shown;  // Or else it is excluded, or a draft of our own.
};

class Watcher {
 public:
  Watcher(const wire::FileRequest& request, HostStream& stream)
      : stream_(&stream), selection_(request), recursive_(request.watch().recursive()) {
    struct stat status{};
    check(::stat(request.path().c_str(), &status), "watch ", quote(request.path()));

    // Editors replace a file, so only its folder can tell what becomes of it.
    Path folder = request.path();
    if (!S_ISDIR(status.st_mode)) {
      only_ = request.path();
      folder = folder.parent_path();
      recursive_ = false;
    }
    root_ = (folder / "").native();
  }

  void run() {
    root_watch_ = check(add_watch(root_, 0), "watch ", quote(root_));
    arm_below(root_, false);
    stream_->queue_began();

    while (folders_.contains(root_watch_)) {
      stream_->flush();
      std::array<pollfd, 2> events{
          {{.fd = inotify_.get(), .events = POLLIN}, {.fd = stream_->fd(), .events = POLLRDHUP}}};
      if (poll_streams(events, departed_ ? kRenameWaitMs : -1) == 0) {
        settle_departure();
      }
      if (events[1].revents != 0) {
        throw_host_has_gone();
      }
      read_events();
    }
  }

 private:
  // `folder` ends in a slash, unless it might be a link.
  int add_watch(const std::string& folder, std::uint32_t flags) {
    // gVisor would let a user watch what they may not read.
    if (!Fd(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) && errno == EACCES) {
      return -1;
    }

    const int watch = ::inotify_add_watch(inotify_.get(), folder.c_str(), kEvents | flags);
    if (watch < 0 && errno == ENOSPC) {
      throw Error(Code::kNoCapacity,
                  concat("the kernel will watch no more than these ", folders_.size(),
                         " folders; watch a smaller tree, or exclude some of it"));
    }
    if (watch >= 0) {
      folders_[watch] = (Path(folder) / "").native();
    }
    return watch;
  }

  // What a new folder got before it was watched is found by looking.
  void arm_below(const std::string& folder, bool announce) {
    const auto visit = [this, announce](const tree::Entry& entry) {
      stream_->require_open();
      const Subject subject = subject_at(entry.path, S_ISDIR(entry.status.st_mode));
      if (announce) {
        report(Change::CREATED, subject);
      }
      const bool watched =
          subject.shown && subject.is_folder && add_watch(subject.path, IN_DONT_FOLLOW) >= 0;
      return watched ? Step::kEnter : Step::kSkip;
    };

    try {
      if (recursive_) {
        tree::walk(folder, {.visit = visit, .unreadable = [](const auto&, const auto&) {}});
      }
    } catch (const Error& error) {
      // It has gone again, which an event will say.
      if (error.os_error() == 0) {
        throw;
      }
    }
  }

  [[nodiscard]] Subject subject_at(const std::string& path, bool is_folder) const {
    const bool hidden = Path(path).filename().native().starts_with(tree::kDraftPrefix) ||
                        selection_.excludes(std::string_view(path).substr(root_.size()));
    return {.path = path, .is_folder = is_folder, .shown = only_ ? path == only_ : !hidden};
  }

  void report(Change::Type type, const Subject& subject, const std::string& old_path = "") {
    if (subject.shown) {
      wire::Event event;
      Change& change = *event.mutable_change();
      change.set_type(type);
      change.set_path(subject.path);
      change.set_old_path(old_path);
      change.set_is_directory(subject.is_folder);
      stream_->report(event);
    }
  }

  void read_events() {
    const ssize_t size = ::read(inotify_.get(), buffer_.data(), buffer_.size());
    for (ssize_t offset = 0; offset < size;) {
      inotify_event event{};
      std::memcpy(&event, &buffer_[offset], sizeof event);
      handle(event, event.len == 0 ? "" : &buffer_[offset + sizeof event]);
      offset += static_cast<ssize_t>(sizeof event + event.len);
    }
  }

  void handle(const inotify_event& event, const char* name) {
    const auto has = [&event](std::uint32_t flags) { return (event.mask & flags) != 0; };
    if (!has(IN_MOVED_TO) || event.cookie != departed_cookie_) {
      settle_departure();
    }

    const Subject root{.path = Path(root_).parent_path(), .is_folder = true, .shown = true};
    if (has(IN_Q_OVERFLOW)) {
      arm_below(root_, false);
      report(Change::OVERFLOWED, root);
      return;
    }

    const auto folder = folders_.find(event.wd);
    if (folder == folders_.end()) {
      return;
    }
    if (event.wd == root_watch_ && has(IN_DELETE_SELF | IN_MOVE_SELF | IN_IGNORED)) {
      report(Change::REMOVED, root);
      folders_.clear();
    } else if (has(IN_IGNORED)) {
      folders_.erase(folder);
    } else if (*name != '\0') {
      const Subject subject = subject_at(folder->second + name, has(IN_ISDIR));
      if (has(IN_MOVED_FROM)) {
        departed_ = subject;
        departed_cookie_ = event.cookie;
      } else if (has(IN_CREATE | IN_MOVED_TO)) {
        arrive(subject);
      } else {
        report(has(IN_DELETE) ? Change::REMOVED : Change::MODIFIED, subject);
      }
    }
  }

  void arrive(const Subject& subject) {
    if (!subject.shown) {
      settle_departure();
      return;
    }

    const std::optional<Subject> origin = std::exchange(departed_, std::nullopt);
    const bool renamed = origin && origin->shown;
    if (renamed) {
      report(Change::RENAMED, subject, origin->path);
    } else {
      const bool revised =
          origin && Path(origin->path).filename().native().starts_with(tree::kRevisionPrefix);
      report(revised ? Change::MODIFIED : Change::CREATED, subject);
    }

    // Watching a folder again only brings its path up to date.
    if (subject.is_folder && recursive_ && add_watch(subject.path, IN_DONT_FOLLOW) >= 0) {
      arm_below(subject.path, !renamed);
    }
  }

  // Something was moved away, and has not turned up in sight.
  void settle_departure() {
    const std::optional<Subject> gone = std::exchange(departed_, std::nullopt);
    if (!gone) {
      return;
    }

    report(Change::REMOVED, *gone);
    if (gone->is_folder) {
      std::erase_if(folders_, [this, prefix = gone->path + "/"](const auto& folder) {
        return folder.second.starts_with(prefix) &&
               (::inotify_rm_watch(inotify_.get(), folder.first), true);
      });
    }
  }

  HostStream* stream_;
  Selection selection_;
  bool recursive_;
  std::string root_;  // Ends in a slash, as do the values of folders_.
  std::optional<std::string> only_;

  Fd inotify_{check(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "start another watch")};
  std::string buffer_ = std::string(kChunkSize, '\0');
  std::map<int, std::string> folders_;
  int root_watch_ = -1;
  std::optional<Subject> departed_;
  std::uint32_t departed_cookie_ = 0;
};

}  // namespace

wire::Reply watch_files(const wire::FileRequest& request, HostStream& stream) {
  Watcher(request, stream).run();
  return done();
}

}  // namespace cloche::guest
