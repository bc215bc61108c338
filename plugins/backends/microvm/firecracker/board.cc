#include "plugins/backends/microvm/firecracker/board.h"

#include "plugins/backends/microvm/vmm_jail.h"

namespace cloche::microvm::firecracker {

std::vector<Slot> slots_of(const VmPlan& plan) {
  if (!plan.image) {
    return {};
  }

  std::vector<Slot> slots{{.name = "image", .file = plan.image},
                          {.name = "disk", .writable = true, .file = plan.layers.back().file}};
  for (std::size_t index = 0; index < kSpareDrives; ++index) {
    slots.push_back({.name = concat("drive", index)});
  }
  for (std::size_t index = 0; index < 2 * kVolumeDrives; ++index) {
    slots.push_back(
        {.name = concat("volume", index), .writable = index < kVolumeDrives, .is_volume = true});
  }

  for (std::size_t index = 0; index < plan.drives.size(); ++index) {
    slots.at(kFirstSpareDrive + index).file = plan.drives[index];
  }
  for (std::size_t index = 0; index < plan.volumes.size(); ++index) {
    slots.at(slot_of_volume(index, plan.volumes[index].writable)).file = plan.volumes[index].file;
  }
  return slots;
}

std::size_t slot_of_volume(std::size_t index, bool writable) {
  return kFirstVolumeDrive + index + (writable ? 0 : kVolumeDrives);
}

std::string own_path(std::string_view name) {
  return concat(path_in_jail(kOwnFolder), "/", name);
}

VmmVersion parse_version(std::string_view text) {
  std::vector<std::string_view> numbers = split(text, ".");
  numbers.resize(2);
  return {.name = "Firecracker",
          .major = parse_integer(numbers[0]).value_or(0),
          .minor = parse_integer(numbers[1]).value_or(0)};
}

}  // namespace cloche::microvm::firecracker
