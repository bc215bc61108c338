#include "plugins/backends/microvm/origin.h"

#include <algorithm>

#include "libs/snapshot/checksum.h"
#include "plugins/backends/microvm/golden.h"
#include "plugins/backends/microvm/vm_files.h"

namespace cloche::microvm {
namespace {

constexpr const char* kBuildFile = "build.json";

// Why this host cannot run a guest that has run on that one.
std::optional<std::string> find_mismatch(const Build& saved, const Build& fresh) {
  if (saved.board > kBoard) {
    return "it has the devices of a newer Cloche; upgrade Cloche";
  }
  if (saved.hardware.accelerator != fresh.hardware.accelerator) {
    return concat("it ran under ", name_of(saved.hardware.accelerator), ", and this node uses ",
                  name_of(fresh.hardware.accelerator));
  }
  if (saved.hardware.vsock && !fresh.hardware.vsock) {
    return "it has a vsock device, and this node has no vsock transport";
  }

  const std::vector<std::string_view> present = split(fresh.cpu, " ");
  for (const std::string_view feature : split(saved.cpu, " ")) {
    if (std::ranges::find(present, feature) == present.end()) {
      return concat("it ran on a CPU with ", quote(feature), ", which this host's lacks");
    }
  }
  return std::nullopt;
}

std::string show(const VmmVersion& vmm) {
  return concat(printable(vmm.name), " ", vmm.major, ".", vmm.minor);
}

Build saved_build(const Path& folder, const snapshot::Manifest& manifest) {
  try {
    return decode<Build>(manifest.machine.value_or(RawJson()).text);
  } catch (const Error& error) {
    snapshot::refuse(folder, concat("its manifest is damaged: ", error.what()));
  }
}

}  // namespace

std::optional<Vmm> vmm_needed_by(const Path& folder, const snapshot::Manifest& manifest) {
  if (manifest.contents == api::Contents::kMemory) {
    return vmm_of(saved_build(folder, manifest));
  }
  return layers_in(folder).size() > 1 ? std::optional(Vmm::kQemu) : std::nullopt;
}

Origin origin_in(const Path& folder, const snapshot::Manifest& manifest, const Build& fresh) {
  Origin origin{.build = fresh, .plan = {.layers = layers_in(folder)}};

  if (manifest.contents == api::Contents::kMemory) {
    origin.build = saved_build(folder, manifest);
    if (const auto mismatch = find_mismatch(origin.build, fresh)) {
      snapshot::refuse(folder, "it is foreign: " + *mismatch);
    }

    origin.plan.state = folder / kStateFile;
    origin.plan.memory = folder / kMemoryFile;
    origin.plan.drives = drives_in(folder);
    origin.key = folder;
  }
  origin.plan.hardware = origin.build.hardware;
  return origin;
}

void use_image(Origin& origin) {
  const std::string identity = snapshot::build_of(origin.image.erofs);
  if (origin.build.image_file.value_or(identity) != identity) {
    snapshot::refuse(origin.key,
                     "its image has been made again in the cache; remove that with `cloche image "
                     "rm`, and the snapshot's own copy takes its place");
  }
  origin.build.image_file = identity;
  origin.plan.image = origin.image.erofs;
}

void require_loadable(const Origin& origin, const VmmDriver& driver, const VmmVersion& vmm) {
  if (const VmmVersion saved = origin.build.vmm.value_or(vmm); !driver.can_load(saved, vmm)) {
    snapshot::refuse(origin.key, concat("it is foreign: it was saved by ", show(saved),
                                        ", and this host has ", show(vmm)));
  }
}

void write_build(const Path& folder, const Build& build) {
  write_new_file(folder / kBuildFile, encode(build));
}

std::optional<Build> read_build(const Path& folder) {
  const std::optional<std::string> text = try_read_file(folder / kBuildFile);
  return text ? std::optional(decode<Build>(*text)) : std::nullopt;
}

}  // namespace cloche::microvm
