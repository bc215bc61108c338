// The steps of assembling a root file system that every backend shares.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

// The same without mounting anything, in a root that has /dev/shm and /run/cloche already.
void furnish_given_root(Guest& guest);

// Those of our links to identity files that are still in place.
std::vector<Path> identity_links();

struct MountPoint {
  std::string source;
  std::string path;
  bool writable = false;
};

std::vector<MountPoint> mount_points();

}  // namespace cloche::guest
