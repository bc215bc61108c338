// Packing and unpacking whole file systems, in the form of api/layer.proto. Unlike the archives of
// libs/tree, these keep owners, attributes, holes and an overlay's whiteouts.
#pragma once

#include "cloche/files.h"
#include "libs/tree/tar.h"

namespace cloche::guest {

// What changes meanwhile is taken as it is found. Sockets and devices are left out.
void pack_layer(const Path& folder, const tree::Sink& sink);

// Fills an empty folder, and touches nothing outside it. Attributes that this guest cannot have
// are dropped, but an owner that it cannot have is an error.
void unpack_layer(const tree::Source& source, const Path& folder);

}  // namespace cloche::guest
