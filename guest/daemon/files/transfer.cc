// Moves files and trees between the host and the guest, a chunk at a time.
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "guest/daemon/files/direct_io.h"
#include "guest/daemon/files/files.h"
#include "libs/tree/draft.h"
#include "libs/tree/tar.h"
#include "libs/tree/walk.h"

namespace cloche::guest {
namespace {

// While it exists, what arrives does not wake this process at once, but gathers until the process
// that passes it on has to wait. In an emulated VM, each switch between them is dear.
class Unhurried {
 public:
  explicit Unhurried(bool wanted) : changed_(wanted && set_policy(SCHED_BATCH)) {}
  Unhurried(const Unhurried&) = delete;
  Unhurried& operator=(const Unhurried&) = delete;

  ~Unhurried() {
    if (changed_) {
      set_policy(SCHED_OTHER);
    }
  }

 private:
  static bool set_policy(int policy) {
    const sched_param no_priority{};
    return ::sched_setscheduler(0, policy, &no_priority) == 0;
  }

  bool changed_;
};

wire::Reply transferred(tree::Size size) {
  wire::Reply reply;
  reply.mutable_transferred()->set_size(size.bytes);
  reply.mutable_transferred()->set_entries(size.entries);
  return reply;
}

// The pipe is empty. Some files, as in /proc, can only be read.
std::size_t fill_pipe(const Fd& file, const Fd& pipe, std::size_t most, std::string_view name) {
  const ssize_t size = ::splice(file.get(), nullptr, pipe.get(), nullptr, most, 0);
  if (size >= 0 || errno != EINVAL) {
    return check(size, "read ", name);
  }

  std::string bytes(std::min<std::size_t>(most, ::fcntl(pipe.get(), F_GETPIPE_SZ)), '\0');
  bytes.resize(check(::read(file.get(), bytes.data(), bytes.size()), "read ", name));
  write_blocking(pipe.get(), bytes);
  return bytes.size();
}

}  // namespace

wire::Reply send_file(const wire::FileRequest& request, HostStream& stream, const Guest& guest) {
  const std::string name = quote(request.path());
  const Fd file = tree::open_regular(AT_FDCWD, request.path().c_str(), request.path());

  // A seek fails only far past the end of any file.
  const auto offset = static_cast<off_t>(request.read().offset());
  const bool reachable = offset == 0 || ::lseek(file.get(), offset, SEEK_SET) >= 0;
  std::uint64_t left = request.read().has_length() ? request.read().length() : UINT64_MAX;

  ::posix_fadvise(file.get(), 0, 0, POSIX_FADV_SEQUENTIAL);

  // A frame begins with its length, and a pipe tells us that without a copy of the bytes.
  const Pipe pipe = make_pipe();
  ::fcntl(pipe.writer.get(), F_SETPIPE_SZ, kBulkChunkSize);

  tree::Size total;
  while (reachable && left > 0) {
    std::size_t size = 0;
    if (const std::uint64_t sent = total.bytes; sent >= kCachedBytes && left >= kDirectBlockSize) {
      size = splice_direct(guest, file.get(), offset + sent, pipe.writer.get());
    }
    if (size == 0) {
      size = fill_pipe(file, pipe.writer, std::min(left, kBulkChunkSize), name);
    }
    if (size == 0) {
      break;
    }
    stream.send_from_pipe(pipe.reader, size);
    total.bytes += static_cast<std::int64_t>(size);
    left -= size;
  }
  return transferred(total);
}

wire::Reply receive_file(const wire::FileRequest& request, HostStream& stream, const Guest& guest) {
  const Unhurried in_batches(guest.own_kernel);
  tree::FileDraft draft(request.path());
  FileWriter writer(guest, draft.fd(), request.path());
  tree::Size total;
  for (std::string_view piece; !(piece = stream.receive_data()).empty();) {
    writer.append(piece);
    total.bytes += std::ssize(piece);
  }
  writer.finish();

  const auto& order = request.write();
  draft.commit(order.has_mode() ? std::optional(order.mode()) : std::nullopt);
  return transferred(total);
}

wire::Reply send_tree(const wire::FileRequest& request, HostStream& stream) {
  const tree::Sink sink = [&stream](auto bytes) { stream.send(FrameKind::kData, bytes); };
  return transferred(tree::pack(request.path(), sink));
}

wire::Reply receive_tree(const wire::FileRequest& request, HostStream& stream) {
  const tree::Source source = [&stream] { return stream.receive_data(); };
  const tree::Progress go_on = [&stream](auto /*size*/) { stream.require_open(); };
  return transferred(tree::unpack(source, request.path(), tree::Trust::kCaller, go_on));
}

wire::Reply measure_tree(const wire::FileRequest& request, HostStream& stream) {
  const tree::Progress go_on = [&stream](auto /*size*/) { stream.require_open(); };
  return transferred(tree::measure(request.path(), go_on));
}

}  // namespace cloche::guest
