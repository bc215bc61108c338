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
    co_await control->go_on();
    co_await control->until_stalled();
    log(CLOCHE_LOG_WARNING, "a microVM has stopped, and is tried again; is the disk full?");
    co_await sleep_for(kRetryDelay);
  }
}

Task<> thaw(api::Channel channel) {
  return discard(call(api::guest::kResume, channel));
}

Task<> thaw_in_the_end(api::Channel channel) {
  while (true) {
    try {
      co_return co_await thaw(channel);
    } catch (const Error& error) {
      // A daemon that is too old to know of this cannot have been paused.
      if (error.code() == Code::kCancelled || error.code() == Code::kUnsupported) {
        throw;
      }
    }
    co_await sleep_for(kRetryDelay);
  }
}

Task<> go_on_and_thaw(std::unique_ptr<VmmControl> control, api::Channel channel) {
  co_await control->connect();
  co_await control->go_on();
  co_await thaw(channel);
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
    throw std::filesystem::exists(folder_of(handle))
        ? Error(Code::kUnsupported, "the sandbox was started by a Cloche without snapshots")
        : Error(Code::kSandboxLost, "the sandbox's files have gone");
  }

  api::SnapshotReport report;
  {
    Capture capture(driver(vmm_of(*build)), folder_of(handle), order);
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
  const api::Channel channel = driver_of(machine.handle).private_channel(folder_of(machine.handle));
  co_await or_undo(
      within(seconds(config_.start_seconds), "the guest does not answer", thaw(channel)),
      recover(machine.handle));
}

Task<> MicrovmBackend::flush(api::MachineHandle machine) {
  const api::Pause pause{.channel =
                             driver_of(machine.handle).private_channel(folder_of(machine.handle))};
  co_await within(kFlushLimit, "the guest did not write its volumes out in time",
                  call(api::guest::kPause, pause));
}

// This node may be stopping, so it tries at once. The guest may be stalled, so not for long.
Task<> MicrovmBackend::recover(std::string handle) {
  const Path folder = folder_of(handle);
  const VmmDriver& vmm = driver_of(handle);
  tasks().cancel(minders_[handle]);
  co_await quietly(
      within(kRetryDelay, "", go_on_and_thaw(vmm.control(folder), vmm.private_channel(folder))));
  on_adopted(handle);
}

// The last node may have ended in the middle of a snapshot.
void MicrovmBackend::on_adopted(const std::string& handle) {
  const Path folder = folder_of(handle);
  const VmmDriver& vmm = driver_of(handle);
  tasks().cancel(minders_[handle]);
  minders_[handle] = tasks().spawn(all_of(quietly(keep_running(vmm.control(folder))),
                                          quietly(thaw_in_the_end(vmm.private_channel(folder)))));
}

void MicrovmBackend::mind(const std::string& handle) {
  tasks().cancel(minders_[handle]);
  minders_[handle] =
      tasks().spawn(quietly(keep_running(driver_of(handle).control(folder_of(handle)))));
}

void MicrovmBackend::on_destroyed(const std::string& handle) {
  future_goldens_.erase(handle);
  if (const auto minder = minders_.extract(handle)) {
    tasks().cancel(minder.mapped());
  }
}

}  // namespace cloche::microvm
