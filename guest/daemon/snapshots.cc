#include "guest/daemon/snapshots.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "guest/daemon/own_files.h"
#include "guest/daemon/root.h"
#include "libs/layers/layers.h"

namespace cloche::guest {
namespace {

// The writable layer is under the root, and so is not among the mounts that we can see.
Fds open_disks(const Guest& guest, bool with_layer) {
  Fds disks;
  if (with_layer) {
    disks.emplace_back(
        check(::openat(guest.layer.get(), ".", O_RDONLY | O_CLOEXEC), "open the writable layer"));
  }

  for (const MountPoint& mount : mount_points()) {
    if (mount.source.starts_with("/dev/vd") && mount.writable) {
      disks.emplace_back(::open(mount.path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    }
  }
  return disks;
}

void freeze_workload(const Guest& guest, bool frozen) {
  check(::write(guest.workload_freezer.get(), frozen ? "1" : "0", 1), "use the cgroup freezer");
}

void freeze(const Guest& guest, Board& board, bool with_layer) {
  const Fds disks = with_layer || board.has_volumes ? open_disks(guest, with_layer) : Fds();

  // Most of the writing is done while the workload still runs.
  for (const Fd& disk : disks) {
    ::syncfs(disk.get());
  }

  board.paused = true;
  freeze_workload(guest, true);
  for (const Fd& disk : disks) {
    board.froze_disks = true;

    // The other errors are for a disk that is frozen already, or that another mount covers.
    const int result = ::ioctl(disk.get(), FIFREEZE, 0);
    check(errno == EIO ? result : 0, "write a disk out");
  }
}

wire::Reply layer_transferred() {
  wire::Reply reply;
  reply.mutable_transferred();
  return reply;
}

}  // namespace

wire::Reply pause(const wire::Pause& order, const HostStream& stream, const Guest& guest,
                  Board& board) {
  freeze(guest, board, order.disk());

  // A host that has given up may have sent its Resume already.
  pollfd state{.fd = stream.fd(), .events = POLLRDHUP};
  if (poll_streams({&state, 1}, 0) == 1 && has_hung_up(state.revents)) {
    board.paused = board.froze_disks = true;
    end_pause(guest, board);
  }
  return done();
}

void end_pause(const Guest& guest, Board& board) {
  if (board.froze_disks.exchange(false)) {
    for (const Fd& disk : open_disks(guest, true)) {
      ::ioctl(disk.get(), FITHAW, 0);
    }
  }
  if (board.paused.exchange(false)) {
    freeze_workload(guest, false);
  }
}

wire::Reply send_layer(const wire::Layer& layer, HostStream& stream, const Guest& guest) {
  const tree::Sink sink = [&stream](std::string_view bytes) {
    stream.send(FrameKind::kData, bytes);
  };
  if (layer.whole_root()) {
    layers::pack_layer("/", sink, {.excludes = furniture()});
  } else if (layer.path().empty() && guest.image_index) {
    layers::Baseline baseline = baseline_of(guest);
    layers::pack_layer("/", sink, {.excludes = furniture(), .baseline = &baseline});
  } else {
    layers::pack_layer(layer.path().empty() ? path_of(guest.layer.get()) : layer.path(), sink);
  }
  return layer_transferred();
}

wire::Reply receive_layer(const wire::Layer& layer, HostStream& stream, const Guest& guest) {
  const tree::Source source = [&stream] { return stream.receive_data(); };
  if (layer.path().empty() && guest.image_index) {
    layers::unpack_layer(source, "/", {.excludes = furniture(), .merges = true});
  } else {
    layers::unpack_layer(source, layer.path());
    check(::syncfs(open_file(layer.path(), O_RDONLY).get()), "save ", layer.path());
  }
  return layer_transferred();
}

}  // namespace cloche::guest
