#include "sdk/cli/copier.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libs/tree/draft.h"
#include "libs/tree/tar.h"
#include "sdk/cli/progress_bar.h"
#include "sdk/cpp/interruption.h"

namespace cloche::cli {
namespace {

namespace fs = std::filesystem;
namespace routes = api::routes;

std::string octal(mode_t mode) {
  return concat((mode >> 6U) & 7U, (mode >> 3U) & 7U, mode & 7U);
}

// Our stdout, a pipe or a device is written to, since replacing it would lose what it leads to.
Fd open_if_stream(const Path& path) {
  struct stat target{};
  struct stat output{};
  if (::stat(path.c_str(), &target) < 0) {
    return {};
  }
  if (::fstat(STDOUT_FILENO, &output) == 0 && target.st_dev == output.st_dev &&
      target.st_ino == output.st_ino) {
    return Fd(check(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "write to stdout"));
  }
  return S_ISCHR(target.st_mode) || S_ISFIFO(target.st_mode)
             ? open_file(path, O_WRONLY | O_NONBLOCK)
             : Fd();
}

// Ctrl-C then unwinds the pull, which takes its draft away.
class Interruptible {
 public:
  explicit Interruptible(Client& client) : client_(&client) {
    client = client.with_cancel_fd(deferred_.fd());
  }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() { *client_ = client_->with_cancel_fd(-1); }

 private:
  DeferredInterruption deferred_;
  Client* client_;
};

}  // namespace

void Copier::push(const Path& from, const Path& to) {
  if (std::error_code ignored; fs::is_directory(from, ignored)) {
    push_tree(from, to);
  } else {
    push_file(from, is_remote_folder(to) ? to / from.filename() : to);
  }
}

void Copier::pull(const Path& from, const Path& to) {
  const Interruptible interruptible(*client_);
  api::FileInfo source = describe(from);
  source.path = from;
  source.name = from.filename();

  if (source.type == api::FileType::kDirectory) {
    pull_tree(source, to);
  } else {
    pull_file(source, is_local_folder(to) ? local_place(to, source.name) : to);
  }
}

bool Copier::is_remote_folder(const Path& path) {
  if (!path.has_filename()) {
    return true;
  }
  const std::optional<api::FileInfo> found = find(path);
  return found && found->type == api::FileType::kDirectory;
}

void Copier::push_file(const Path& from, const Path& to) {
  const Fd file(check(::open(from.c_str(), O_RDONLY | O_CLOEXEC), "read ", quote(from.native())));
  struct stat status{};
  check(::fstat(file.get(), &status), "read ", quote(from.native()));

  api::NewFile target{.path = to, .user = options_.user};
  if (S_ISREG(status.st_mode) && !find(to)) {
    target.mode = octal(status.st_mode);
  }

  ProgressBar bar(options_.shows_progress, from.filename().native(), status.st_size);
  std::int64_t sent = 0;
  client_->upload(id_, routes::kWriteFile, target, [&](const Sink& sink) {
    pour(file.get(), [&](std::string_view piece) {
      sink(piece);
      bar.update(sent += std::ssize(piece));
    });
  });
  bar.finish(sent);
}

void Copier::push_tree(const Path& from, const Path& to) {
  const tree::Size total = options_.shows_progress ? tree::measure(from) : tree::Size();
  ProgressBar bar(options_.shows_progress, fs::canonical(from).filename().native(), total.bytes);

  const api::TreeSize pushed = client_->upload(
      id_, routes::kPushTree, {.path = to, .user = options_.user}, [&](const Sink& sink) {
        tree::pack(from, sink, [&bar](const tree::Size& size) { bar.update(size.bytes); });
      });
  bar.finish(pushed.size);
}

void Copier::pull_file(const api::FileInfo& from, const Path& to) {
  const Fd stream = open_if_stream(to);
  std::optional<tree::FileDraft> draft;
  if (!stream) {
    draft.emplace(to);
  }

  ProgressBar bar(options_.shows_progress && !stream, from.name, from.size);
  std::int64_t received = 0;
  client_->download(id_, routes::kReadFile, {.path = from.path, .user = options_.user},
                    [&](const Source& source) {
                      for (std::string_view piece; !(piece = source()).empty();) {
                        draft ? draft->append(piece) : write_blocking(stream.get(), piece);
                        bar.update(received += std::ssize(piece));
                      }
                    });

  if (draft) {
    const mode_t mode =
        std::stoul(from.mode, nullptr, 8) & tree::allowed_bits(tree::Trust::kSandbox);
    draft->commit(fs::exists(to) ? std::nullopt : std::optional(mode));
  }
  bar.finish(received);
}

void Copier::pull_tree(const api::FileInfo& from, const Path& to) {
  const api::Place place{.path = from.path, .user = options_.user};
  const std::int64_t total =
      options_.shows_progress ? client_->call(id_, routes::kMeasureTree, place).size : 0;
  const Path name = name_of_copy(from.path);
  ProgressBar bar(options_.shows_progress, name.empty() ? from.path : name.native(), total);

  client_->download(id_, routes::kPullTree, place, [&](const Source& source) {
    const auto update = [&bar](const tree::Size& size) { bar.update(size.bytes); };
    bar.finish(tree::unpack(source, to, tree::Trust::kSandbox, update).bytes);
  });
}

api::FileInfo Copier::describe(const Path& path) {
  return client_->call(id_, routes::kStat, {.path = path, .user = options_.user, .follow = true});
}

std::optional<api::FileInfo> Copier::find(const Path& path) {
  try {
    return describe(path);
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) {
      throw;
    }
    return std::nullopt;
  }
}

bool is_local_folder(const Path& path) {
  std::error_code ignored;
  return !path.has_filename() || fs::is_directory(path, ignored);
}

Path name_of_copy(const Path& path) {
  const Path name = path.has_filename() ? path.filename() : path.parent_path().filename();
  return name == "." || name == ".." ? Path() : name;
}

Path local_place(const Path& folder, const Path& name) {
  Path place = folder / name;
  if (std::error_code ignored; !name.empty() && fs::is_symlink(place, ignored)) {
    throw Error(Code::kConflict,
                concat(quote(place.native()),
                       " is a symbolic link; remove it, or name its target as the destination"));
  }
  return place;
}

}  // namespace cloche::cli
