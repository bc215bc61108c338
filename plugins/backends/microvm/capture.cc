#include "plugins/backends/microvm/capture.h"

#include "cloche/api/guest.h"
#include "cloche/api/guest_transport.h"
#include "plugins/backends/microvm/vm_files.h"

namespace cloche::microvm {

Capture::Capture(const VmmDriver& driver, Path jail_folder, api::SnapshotOrder order)
    : jail_folder_(std::move(jail_folder)),
      order_(std::move(order)),
      channel_(driver.private_channel(jail_folder_)),
      control_(driver.control(jail_folder_)) {}

Task<> Capture::run() {
  const bool with_memory = order_.contents == api::Contents::kMemory;
  co_await control_->connect();
  co_await control_->go_on();
  const std::unique_ptr<VmmSnapshot> snapshot = control_->begin_snapshot(order_);
  co_await snapshot->prepare();

  const auto copy_ahead = [&] {
    snapshot->copy_ahead();
    share_drives(jail_folder_, order_.folder);
  };
  if (with_memory) {
    co_await all_of(blocking(copy_ahead), guarded(rehearse(), fail_when_stalled()));
  }

  const Clock::time_point paused_at = Clock::now();
  co_await guarded(pause_guest(), fail_when_stalled());
  Task<> saving = with_memory ? save_while_stopped(*snapshot) : snapshot->save_disk();
  co_await saving;
  if (!order_.stay_paused) {
    co_await call(api::guest::kResume, channel_);
  }
  pause_ = Clock::now() - paused_at;

  const auto finish = [&snapshot] { snapshot->finish(); };
  co_await blocking(finish);
}

// Code runs slowly the first time after a restore, and this changes nothing in a guest that runs.
Task<> Capture::rehearse() {
  return discard(call(api::guest::kResume, channel_));
}

Task<> Capture::pause_guest() {
  const api::Pause pause{.channel = channel_, .disk = order_.contents == api::Contents::kDisk};
  co_await call(api::guest::kPause, pause);
}

Task<> Capture::fail_when_stalled() {
  co_await control_->until_stalled();
  throw Error::os(ENOSPC, "write the sandbox's disk", Code::kNoCapacity);
}

Task<> Capture::save_while_stopped(VmmSnapshot& snapshot) {
  // Bytes on the link would go on changing the memory of a stopped guest, or be lost in a reset.
  constexpr auto kHold = api::guest_transport::kHold;
  Message request{.json = encode(channel_)};
  Task<Message> holding =
      call_raw(channel_.transport, kHold.interface, kHold.name, std::move(request));
  const Message hold = co_await holding;

  co_await control_->stop();
  co_await snapshot.save_machine();

  // The answer also shows that a pid whose memory was read was still the VMM's.
  Task<> last = order_.stay_paused ? control_->stop() : control_->go_on();
  co_await last;
}

}  // namespace cloche::microvm
