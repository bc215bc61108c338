#include "plugins/backends/microvm/vm_files.h"

#include <algorithm>

#include "cloche/error.h"
#include "plugins/backends/microvm/golden.h"

namespace cloche::microvm {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxLayers = 16;
constexpr std::string_view kLayerPrefix = "layer-";

Path layer_path(const Path& folder, std::size_t number) {
  return folder / concat(kLayerPrefix, number);
}

Path drive_path(const Path& folder, std::size_t index) {
  return folder / concat("drive-", index);
}

Path make_blank_memory(const Path& folder, const Hardware& hardware) {
  Path file = folder / kMemoryFile;
  write_new_file(file, "");
  fs::resize_file(file, hardware.memory_mb << 20);
  return file;
}

}  // namespace

bool needs_merging(const std::vector<Layer>& chain, std::int64_t disk_mb) {
  std::uintmax_t overlay_bytes = 0;
  for (const Layer& layer : std::span(chain).subspan(1)) {
    overlay_bytes += fs::file_size(layer.file);
  }
  return chain.size() >= kMaxLayers || std::cmp_greater(overlay_bytes >> 20U, 2 * disk_mb);
}

std::vector<Layer> layers_in(const Path& folder) {
  std::vector<Layer> layers;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (const std::string name = file.path().filename(); name.starts_with(kLayerPrefix)) {
      layers.push_back(
          {.number = parse_integer(name.substr(kLayerPrefix.size())).value(), .file = file.path()});
    }
  }
  std::ranges::sort(layers, {}, &Layer::number);
  return layers;
}

std::vector<Path> drives_in(const Path& folder) {
  std::vector<Path> drives;
  while (fs::is_symlink(drive_path(folder, drives.size())) ||
         fs::exists(drive_path(folder, drives.size()))) {
    drives.push_back(drive_path(folder, drives.size()));
  }
  return drives;
}

Layer add_layer(const Path& folder, const Path& blank, std::int64_t number) {
  Layer layer{.number = number, .file = layer_path(folder, number)};
  copy_sparse(blank, layer.file);
  return layer;
}

VmPlan gather(VmPlan plan, const std::optional<Path>& blank_layer, const Path& folder,
              const Path& cache_dir) {
  const auto attach = [&cache_dir](Path& file, const Path& name) {
    if (!is_within(file, cache_dir)) {
      link_or_copy(file, name);
    } else if (!try_link(file, name)) {
      fs::create_symlink(file, name);
      return;
    }
    file = name;
  };

  if (plan.memory) {
    attach(*plan.memory, folder / kMemoryFile);
  } else {
    plan.memory = make_blank_memory(folder, plan.hardware);
  }
  for (std::size_t index = 0; Path & drive : plan.drives) {
    attach(drive, drive_path(folder, index++));
  }

  if (!blank_layer) {
    plan.layers = {add_layer(folder, plan.layers.at(0).file, 0)};
    return plan;
  }
  for (std::int64_t number = 0; Layer & layer : plan.layers) {
    layer.number = number++;
    attach(layer.file, layer_path(folder, layer.number));
  }
  plan.layers.push_back(add_layer(folder, *blank_layer, std::ssize(plan.layers)));
  return plan;
}

VmPlan gather_for_golden(VmPlan plan, const Path& folder) {
  plan.memory = make_blank_memory(folder, plan.hardware);
  plan.writes_memory = true;

  Path& disk = plan.layers.at(0).file;
  copy_sparse(disk, folder / kDiskFile);
  disk = folder / kDiskFile;
  return plan;
}

void share_layers(const Path& from, const Path& to) {
  const std::vector<Layer> layers = layers_in(from);
  for (std::size_t index = 0; index + 1 < layers.size(); ++index) {
    link_or_copy(layers[index].file, layer_path(to, index));
  }
}

void share_drives(const Path& from, const Path& to) {
  for (const Path& drive : drives_in(from)) {
    link_or_copy(drive, to / drive.filename());
  }
}

}  // namespace cloche::microvm
