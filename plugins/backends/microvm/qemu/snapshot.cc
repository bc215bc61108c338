#include "plugins/backends/microvm/qemu/snapshot.h"

#include <fcntl.h>

#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/vm_files.h"

namespace cloche::microvm {

Task<> QemuSnapshot::prepare() {
  co_await prepare_layer();
  if (order_.contents == api::Contents::kMemory) {
    co_await control_->offer_state_file(
        open_file(folder_ / kStateFile, O_WRONLY | O_CREAT | O_EXCL));
  }
}

void QemuSnapshot::copy_ahead() {
  memory_.emplace(control_->pid(), jail_folder_ / kMemoryFile, folder_ / kMemoryFile);
}

Task<> QemuSnapshot::save_disk() {
  return control_->switch_to_layer(next_layer_);
}

Task<> QemuSnapshot::save_machine() {
  return all_of(blocking([this] { memory_.value().catch_up(); }), save_devices());
}

void QemuSnapshot::finish() {
  share_layers(jail_folder_, folder_);
}

// Has QEMU ready to switch to an empty one.
Task<> QemuSnapshot::prepare_layer() {
  // Earlier tries may have left some that were never switched to. The VMM may still hold those, so
  // their numbers are not used again.
  std::vector<Layer> layers = layers_in(jail_folder_);
  next_layer_ = layers.back().number + 1;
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

  const std::optional<Path> blank = co_await driver_->blank_layer(order_.machine.disk_mb);
  Layer empty;
  const auto add = [&] {
    empty = add_layer(jail_folder_, blank.value(), next_layer_);
    for (const Layer& layer : unwanted) {
      std::filesystem::remove(layer.file);
    }
  };
  co_await blocking(add);
  co_await control_->offer_layer(empty);
}

Task<> QemuSnapshot::save_devices() {
  co_await save_disk();
  co_await control_->save_state();
}

}  // namespace cloche::microvm
