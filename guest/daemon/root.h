// The steps of assembling a root file system that every backend shares.
#pragma once

#include <cstdint>
#include <string>

#include "cloche/files.h"
#include "guest/daemon/guest.h"

namespace cloche::guest {

// Makes the mount point if it is missing.
void mount_at(const Path& target, const char* source, const char* type, unsigned long flags,
              const std::string& options = "");

inline constexpr const char* kLayerFolder = "/disk/upper";

// Lays /disk over /image at /root. Returns what Guest::layer is to be.
Fd mount_overlay(const std::string& extra_options);

// Inside the new root, once /proc and /dev are there: identity files, /dev/shm, /work and /tmp.
void furnish_root(Guest& guest, std::int64_t shm_bytes);

}  // namespace cloche::guest
