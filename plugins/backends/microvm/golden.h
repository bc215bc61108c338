// The manifest of a golden snapshot: what it needs, and what it should consist of.
#pragma once

#include <string>

#include "cloche/files.h"
#include "plugins/backends/microvm/vm.schema.h"

namespace cloche::microvm {

inline constexpr const char* kManifestFile = "manifest.json";
inline constexpr std::int64_t kGoldenVersion = 1;

// Its other files. The state is that of the CPUs and devices.
inline constexpr const char* kStateFile = "state";
inline constexpr const char* kMemoryFile = "memory";
inline constexpr const char* kDiskFile = "disk.ext4";

// Completes `manifest` from the files in the folder, and writes it there.
void seal_golden(const Path& folder, Manifest manifest);

// Throws kConflict with the reason if the golden is damaged, or is not the one for `fingerprint`.
Manifest verify_golden(const Path& folder, const std::string& fingerprint);

}  // namespace cloche::microvm
