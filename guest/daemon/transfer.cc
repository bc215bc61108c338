#include "guest/daemon/transfer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cloche/error.h"
#include "cloche/files.h"
#include "cloche/random.h"

namespace cloche::guest {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChunkSize = std::size_t{64} << 10;

wire::Reply transferred(std::uint64_t size) {
  wire::Reply reply;
  reply.mutable_transferred()->set_size(size);
  return reply;
}

void require_regular(const struct stat& status, const Path& path) {
  if (!S_ISREG(status.st_mode)) {
    throw Error(Code::kInvalidArgument,
                concat(quote(path.native()), S_ISDIR(status.st_mode) ? " is a folder, not a file"
                                                                     : " is not a regular file"));
  }
}

// The caller has ruled out a loop.
Path follow_links(Path path) {
  while (fs::is_symlink(path)) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

// A file that is removed unless it is moved into place.
class Draft {
 public:
  explicit Draft(Path target) : target_(std::move(target)) {
    // Missing folders are made last, so that a broken upload leaves no trace.
    Path folder = target_.parent_path();
    while (!fs::exists(folder) && folder.has_relative_path()) {
      folder = folder.parent_path();
    }
    path_ = folder / concat(".cloche-", random_name());
    file_ = Fd(checked(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)));
  }

  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { ::unlink(path_.c_str()); }

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      bytes.remove_prefix(checked(::write(file_.get(), bytes.data(), bytes.size())));
    }
  }

  void take_after(const struct stat& old) {
    checked(::fchown(file_.get(), old.st_uid, old.st_gid));
    checked(::fchmod(file_.get(), old.st_mode & ALLPERMS));
  }

  void commit() {
    std::error_code told_by_rename;
    fs::create_directories(target_.parent_path(), told_by_rename);
    checked(::rename(path_.c_str(), target_.c_str()));
  }

 private:
  template <class Result>
  Result checked(Result result) const {  // NOLINT(modernize-use-nodiscard)
    return result >= 0 ? result : check(result, "write ", quote(target_.native()));
  }

  Path target_;
  Path path_;
  Fd file_;
};

}  // namespace

wire::Reply send_file(const wire::ReadFile& request, HostStream& stream) {
  const std::string name = quote(request.path());

  // Look first, because opening a device or a pipe can block, or do more.
  struct stat status{};
  check(::stat(request.path().c_str(), &status), "read ", name);
  require_regular(status, request.path());
  const Fd file(
      check(::open(request.path().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "read ", name));

  std::string chunk(kChunkSize, '\0');
  std::uint64_t total = 0;
  while (const std::size_t size =
             check(::read(file.get(), chunk.data(), chunk.size()), "read ", name)) {
    stream.send(FrameKind::kData, std::string_view(chunk).substr(0, size));
    total += size;
  }
  return transferred(total);
}

wire::Reply receive_file(const wire::WriteFile& request, HostStream& stream) {
  const Path path = request.path();
  const std::string name = quote(request.path());
  if (!path.has_filename()) {
    throw Error(Code::kInvalidArgument, concat(name, " names a folder, not a file"));
  }

  struct stat old{};
  const int result = ::stat(path.c_str(), &old);
  if (result == 0) {
    require_regular(old, path);
  } else if (errno != ENOENT) {
    check(result, "write ", name);
  }

  Draft draft(follow_links(path));
  std::uint64_t total = 0;
  for (Frame frame = stream.receive(); frame.kind != FrameKind::kEnd; frame = stream.receive()) {
    draft.append(frame.payload);
    total += frame.payload.size();
  }

  if (result == 0) {
    draft.take_after(old);
  }
  draft.commit();
  return transferred(total);
}

}  // namespace cloche::guest
