// The files of a VM, which have the same names in a jail's folder and in a snapshot.
//
//   memory      the guest's memory as it was at the start; it is mapped copy-on-write
//   state       its CPUs and devices
//   layer-N     its writable disk, as a chain of files
//   drive-N     EROFS files
//
// A jail has links of its own to them, so it needs nothing else of what it came from.
#pragma once

#include <vector>

#include "plugins/backends/microvm/vmm.h"

namespace cloche::microvm {

// Each layer slows reads and a start, and keeps what later ones have overwritten.
bool needs_merging(const std::vector<Layer>& chain, std::int64_t disk_mb);

// Lowest first.
std::vector<Layer> layers_in(const Path& folder);
std::vector<Path> drives_in(const Path& folder);

// Adds a copy of `blank` to the top of the chain in a jail's folder.
Layer add_layer(const Path& folder, const Path& blank, std::int64_t number);

// Links the plan's files into a jail's folder, adds a layer, and returns the plan for those. What
// cannot be linked is copied, unless it is in the cache, where the jail holds it. Without a blank
// layer, the plan's one layer is copied instead.
VmPlan gather(VmPlan plan, const std::optional<Path>& blank_layer, const Path& folder,
              const Path& cache_dir);

// The same for a VM that is to become the golden snapshot in `folder`.
VmPlan gather_for_golden(VmPlan plan, const Path& folder);

// From a jail's folder into a snapshot's, without the last layer.
void share_layers(const Path& from, const Path& to);
void share_drives(const Path& from, const Path& to);

}  // namespace cloche::microvm
