// What a VM starts from: nothing, a golden or a snapshot.
#pragma once

#include <optional>
#include <string>

#include "cloche/api/images.h"
#include "libs/snapshot/manifest.schema.h"
#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm {

// Names the devices that a VM has, and their order. A saved state loads only into the same, so a
// change must keep the older ones for the snapshots that name them.
inline constexpr std::int64_t kBoard = 1;

struct Origin {
  api::Image image;
  Build build;
  Manifest golden;  // What a golden of it would have.
  VmPlan plan;      // Without a state, it needs a kernel.

  // What tells it from others to a spare VMM. Empty if it boots.
  std::string key;
  std::vector<std::string> holds;
};

// Memory needs the VMM that saved it, and a disk with overlays needs QEMU.
std::optional<Vmm> vmm_needed_by(const Path& folder, const snapshot::Manifest& manifest);

inline Vmm vmm_of(const Build& build) {
  return build.driver.value_or(Vmm::kQemu);
}

// For a snapshot whose files have been verified. `fresh` is what the order would get with none.
// Throws as snapshot::refuse() does if this host cannot run it.
Origin origin_in(const Path& folder, const snapshot::Manifest& manifest, const Build& fresh);

// Puts the origin's image into its plan and its build. It throws likewise.
void use_image(Origin& origin);

// Known only once the VMM has started. It throws likewise.
void require_loadable(const Origin& origin, const VmmDriver& driver, const VmmVersion& vmm);

// A jail's folder has its Build, for the snapshots that a later node may take.
void write_build(const Path& folder, const Build& build);
std::optional<Build> read_build(const Path& folder);

}  // namespace cloche::microvm
