#include "plugins/backends/microvm/capture.h"

#include <fcntl.h>

#include "cloche/api/guest.h"
#include "cloche/api/guest_transport.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/vm_files.h"

namespace cloche::microvm {

Capture::Capture(const VmmDriver& driver, Path jail_folder, api::SnapshotOrder order)
    : driver_(&driver), jail_folder_(std::move(jail_folder)), order_(std::move(order)) {}

Task<> Capture::run() {
  const bool with_memory = order_.contents == api::Contents::kMemory;
  co_await control_->connect();
  co_await control_->go_on();
  const std::int64_t next_layer = co_await prepare_layer();

  std::optional<MemoryCopy> memory;
  const auto copy_ahead = [&] {
    memory.emplace(control_->pid(), jail_folder_ / kMemoryFile, folder_ / kMemoryFile);
    share_drives(jail_folder_, folder_);
  };
  if (with_memory) {
    co_await control_->offer_state_file(
        open_file(folder_ / kStateFile, O_WRONLY | O_CREAT | O_EXCL));
    co_await all_of(blocking(copy_ahead), guarded(rehearse(), fail_when_stalled()));
  }

  const Clock::time_point paused_at = Clock::now();
  co_await guarded(pause_guest(), fail_when_stalled());
  Task<> saving = with_memory ? save_while_stopped(memory.value(), next_layer)
                              : control_->switch_to_layer(next_layer);
  co_await saving;
  if (!order_.stay_paused) {
    co_await call(api::guest::kResume, channel_);
  }
  pause_ = Clock::now() - paused_at;

  const auto share = [this] { share_layers(jail_folder_, folder_); };
  co_await blocking(share);
}

// Returns the number of an empty one that the VMM is ready to switch to.
Task<std::int64_t> Capture::prepare_layer() {
  // Earlier tries may have left some that were never switched to. The VMM may still hold those, so
  // their numbers are not used again.
  std::vector<Layer> layers = layers_in(jail_folder_);
  const std::int64_t number = layers.back().number + 1;
  std::vector<Layer> unwanted;
  while (layers.size() > 2) {
    const bool in_use = co_await control_->has_layer(layers.back().number);
    if (in_use) {
      break;
    }
    unwanted.push_back(layers.back());
    layers.pop_back();
  }

  if (needs_merging(layers, order_.machine.disk_mb)) {
    co_await control_->merge_layers();
    unwanted.insert(unwanted.end(), layers.begin() + 1, layers.end() - 1);
  }

  const Path blank = co_await driver_->blank_layer(order_.machine.disk_mb);
  Layer empty;
  const auto add = [&] {
    empty = add_layer(jail_folder_, blank, number);
    for (const Layer& layer : unwanted) {
      std::filesystem::remove(layer.file);
    }
  };
  co_await blocking(add);
  co_await control_->offer_layer(empty);
  co_return number;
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

Task<> Capture::save_while_stopped(MemoryCopy& memory, std::int64_t next_layer) {
  // Bytes from the serial port would go on changing the memory of a stopped guest.
  constexpr auto kHold = api::guest_transport::kHold;
  Message request{.json = encode(channel_)};
  Task<Message> holding =
      call_raw(channel_.transport, kHold.interface, kHold.name, std::move(request));
  const Message hold = co_await holding;

  co_await control_->stop();
  const auto catch_up = [&memory] { memory.catch_up(); };
  co_await all_of(blocking(catch_up), save_devices(next_layer));

  // The answer also shows that the pid was still the VMM's while its memory was read.
  Task<> last = order_.stay_paused ? control_->stop() : control_->go_on();
  co_await last;
}

Task<> Capture::save_devices(std::int64_t next_layer) {
  co_await control_->switch_to_layer(next_layer);
  co_await control_->save_state();
}

}  // namespace cloche::microvm
