// Trees as tar streams. The guest and the client both use these, so no image needs tar.
//
// Modes, times, symbolic and hard links, pipes and the exact bytes of names are kept. Owners and
// extended attributes are not.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "cloche/files.h"

namespace cloche::tree {

struct Size {
  std::int64_t entries = 0;
  std::int64_t bytes = 0;  // In files.
};

using Sink = std::function<void(std::string_view)>;

// Gives the next piece, which stays valid until the one after. Empty at the end.
using Source = std::function<std::string_view()>;

using Progress = std::function<void(const Size&)>;

// What pack() would come to.
Size measure(const Path& folder, const Progress& progress = nullptr);

// Writes what `folder` holds, leaving out sockets and devices.
Size pack(const Path& folder, const Sink& sink, const Progress& progress = nullptr);

enum class Trust : std::uint8_t {
  kCaller,   // It may be compressed with gzip, and keeps set-id bits.
  kSandbox,  // Neither, and our umask applies.
};

// Merges an archive into `folder`, which is made if it is missing. Unless the whole archive is
// sound, nothing changes. See TreeDraft.
Size unpack(const Source& source, const Path& folder, Trust trust,
            const Progress& progress = nullptr);

// The bits that a mode from that party may have.
mode_t allowed_bits(Trust trust);

}  // namespace cloche::tree
