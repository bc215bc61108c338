// Packing and unpacking whole file systems, in the form of api/layer.proto. Unlike the archives of
// libs/tree, these keep owners, attributes, holes and an overlay's whiteouts.
#pragma once

#include "cloche/files.h"
#include "libs/layers/baseline.h"
#include "libs/tree/tar.h"

namespace cloche::layers {

// Takes a path below the folder. What it accepts is passed over, with all that it holds.
using Exclusion = std::function<bool(std::string_view)>;

struct Packing {
  Exclusion excludes;

  // With one, only the differences are packed, and what has gone becomes a whiteout.
  Baseline* baseline = nullptr;
};

struct Unpacking {
  Exclusion excludes;

  // Applies the differences to a folder that is not empty.
  bool merges = false;

  // Is told the size of each entry, and may throw.
  std::function<void(std::int64_t)> admit;
};

// What changes meanwhile is taken as it is found. Sockets and devices are left out.
void pack_layer(const Path& folder, const tree::Sink& sink, const Packing& how = {});

// Fills a folder, and touches nothing outside it. Attributes that this guest cannot have are
// dropped, but an owner that it cannot have is an error.
void unpack_layer(const tree::Source& source, const Path& folder, const Unpacking& how = {});

}  // namespace cloche::layers
