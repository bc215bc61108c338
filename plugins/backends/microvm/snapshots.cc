// Snapshots of running VMs, and seeing that no VM stays stopped.
#include <algorithm>

#include "plugins/backends/microvm/capture.h"
#include "plugins/backends/microvm/microvm.h"
#include "plugins/backends/microvm/origin.h"

namespace cloche::microvm {
namespace {

// Nothing tells when a full disk has room again.
constexpr auto kRetryDelay = std::chrono::seconds(1);

// The guest is sound, and only has its cache to write.
constexpr auto kFlushLimit = std::chrono::seconds(60);

// QEMU stops a guest whose write finds the host's disk full, so that the write is not lost.
Task<> keep_running(std::unique_ptr<VmmControl> control) {
  co_await control->connect();
  while (true) {
    const bool running = co_await control->go_on();
    if (running) {
      co_await control->until_stalled();
      log(CLOCHE_LOG_WARNING, "a microVM has stopped, and is tried again; is the disk full?");
    }
    co_await sleep_for(kRetryDelay);
  }
}

Task<> thaw(api::Channel channel) {
  return discard(call(api::guest::kResume, channel));
}

}  // namespace

Task<api::SnapshotReport> MicrovmBackend::take_snapshot(api::SnapshotOrder order) {
  const std::string handle = order.machine.handle;
  tasks().cancel(minders_[handle]);
  try {
    co_return co_await or_undo(capture(order), recover(handle));
  } catch (...) {
    // These are how a VMM's end shows to a copy of its memory or files.
    const Error error = Error::current();
    const int cause = error.os_error();
    const bool gone = cause == ENOENT || cause == ESRCH || cause == EPIPE || cause == ECONNRESET;
    throw Error(gone ? Code::kSandboxLost : error.code(), error.what());
  }
}

Task<api::SnapshotReport> MicrovmBackend::capture(api::SnapshotOrder order) {
  const std::string& handle = order.machine.handle;
  std::optional<Build> build = read_build(folder_of(handle));
  if (!build) {
    throw Error(Code::kSandboxLost, "the sandbox's files have gone");
  }

  api::SnapshotReport report;
  {
    Capture capture(*driver_, folder_of(handle), order);
    co_await within(seconds(config_.start_seconds),
                    "the snapshot took longer than plugins.microvm.start_seconds", capture.run());
    build->vmm = capture.vmm_version();
    report.pause_ms = std::chrono::duration<double, std::milli>(capture.pause()).count();
  }
  if (!order.stay_paused) {
    mind(handle);
  }

  const RawJson machine{.text = encode(*build)};
  report.bytes = co_await seal_snapshot(order, machine);
  co_return report;
}

Task<> MicrovmBackend::resume(api::MachineHandle machine) {
  mind(machine.handle);
  const api::Channel channel = driver_->private_channel(folder_of(machine.handle));
  co_await within(seconds(config_.start_seconds), "the guest does not answer", thaw(channel));
}

Task<> MicrovmBackend::flush(api::MachineHandle machine) {
  const api::Pause pause{.channel = driver_->private_channel(folder_of(machine.handle))};
  co_await within(kFlushLimit, "the guest did not write its volumes out in time",
                  call(api::guest::kPause, pause));
}

// The guest may be stopped for long, so this does not wait for it.
Task<> MicrovmBackend::recover(std::string handle) {
  on_adopted(handle);
  co_return;
}

// The last node may have ended in the middle of a snapshot.
void MicrovmBackend::on_adopted(const std::string& handle) {
  const Path folder = folder_of(handle);
  tasks().cancel(minders_[handle]);
  minders_[handle] = tasks().spawn(all_of(quietly(keep_running(driver_->control(folder))),
                                          quietly(thaw(driver_->private_channel(folder)))));
}

void MicrovmBackend::mind(const std::string& handle) {
  tasks().cancel(minders_[handle]);
  minders_[handle] = tasks().spawn(quietly(keep_running(driver_->control(folder_of(handle)))));
}

void MicrovmBackend::on_destroyed(const std::string& handle) {
  future_goldens_.erase(handle);
  if (const auto minder = minders_.extract(handle)) {
    tasks().cancel(minder.mapped());
  }
}

}  // namespace cloche::microvm
