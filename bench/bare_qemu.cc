#include "bench/bare_qemu.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "api/guest.pb.h"
#include "cloche/environment.h"
#include "cloche/error.h"
#include "cloche/sockets.h"
#include "libs/frames/frames.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/qemu/vhost_vsock.h"

namespace cloche::bench {
namespace {

using namespace microvm;

constexpr int kPatienceMs = 60'000;

void read_until(const Fd& socket, std::string_view wanted) {
  std::array<char, 4096> buffer{};
  for (std::string text; text.find(wanted) == std::string::npos;) {
    const std::size_t size = read_blocking(socket.get(), buffer);
    if (size == 0) {
      throw Error(Code::kInternal, "the bare QEMU ended early");
    }
    text.append(buffer.data(), size);
  }
}

}  // namespace

Path golden_of(pid_t vmm) {
  for (const auto& entry :
       std::filesystem::directory_iterator(default_cache_dir() / "goldens/v1")) {
    if (std::error_code none; std::filesystem::equivalent(
            entry.path() / kMemoryFile, concat("/proc/", vmm, "/root/vm/memory"), none)) {
      return entry.path();
    }
  }
  throw Error(Code::kInternal, "the VMM's golden snapshot is not in the cache");
}

std::vector<std::string> layers_over(const Path& golden, const Path& overlay) {
  const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(golden / kDiskFile));
  Process({.argv = overlay_command(overlay, bytes)}).wait();
  return {golden / kDiskFile, overlay};
}

BareQemu::BareQemu(Path golden) : golden_(std::move(golden)) {
  const auto manifest = decode<Manifest>(read_file(golden_ / kManifestFile));

  VhostVsock vsock = manifest.hardware.vsock ? open_vhost_vsock() : VhostVsock();
  inherited_.push_back(listen_unix(folder_ / "qmp"));
  inherited_.push_back(listen_unix(folder_ / "serial"));
  inherited_.push_back(std::move(vsock.device));

  program_.argv = qemu_arguments({.hardware = manifest.hardware,
                                  .context_id = vsock.context_id,
                                  .memory = golden_ / kMemoryFile,
                                  .image = manifest.image,
                                  .layers = layers_over(golden_, folder_ / "overlay")});
  program_.env = {concat("LD_PRELOAD=", this_program().parent_path() / kShimFile),
                  concat(kShimVariable, "=", golden_ / kMemoryFile)};
  program_.argv.insert(program_.argv.begin(), kQemuProgram);
  program_.fds = {
      -1, -1, STDERR_FILENO, inherited_[0].get(), inherited_[1].get(), inherited_[2].get()};
}

void BareQemu::start_and_ping() {
  process_.emplace(program_);
  inherited_.clear();

  qmp_ = connect_unix(folder_ / "qmp");
  for (const char* command : {kQmpGreet, kQmpPrepare}) {
    write_blocking(qmp_.get(), command);
    read_until(qmp_, "return");
  }
  migrate(kQmpLoad, open_file(golden_ / kStateFile, O_RDONLY));
  ping();
}

void BareQemu::save_state() {
  migrate(kQmpSave, open_file(folder_ / kStateFile, O_WRONLY | O_CREAT));
}

void BareQemu::migrate(const char* command, const Fd& state) const {
  send_with_fd(qmp_.get(), kQmpTakeState, state.get());
  read_until(qmp_, "return");
  write_blocking(qmp_.get(), command);
  read_until(qmp_, "completed");
}

void BareQemu::ping() {
  mux::Multiplexer& serial = serial_.emplace(connect_unix(folder_ / "serial"));
  const Fd stream = serial.open();

  wire::Request request;
  request.mutable_ping();
  write_blocking(stream.get(), encode_frame(FrameKind::kMessage, request.SerializeAsString()));

  for (char reply = 0; ::read(stream.get(), &reply, 1) != 1;) {
    const mux::Activity activity = serial.step();
    pollfd event{.fd = serial.fd(), .events = POLLIN};
    if (activity == mux::Activity::kEnded ||
        (activity == mux::Activity::kIdle && ::poll(&event, 1, kPatienceMs) == 0)) {
      throw Error(Code::kInternal, "the bare QEMU's guest did not answer");
    }
  }
}

}  // namespace cloche::bench
