// An image's tree as an EROFS file, and back. Both take the image's folder.
#pragma once

#include "cloche/files.h"

namespace cloche::images {

void pack_tree(const Path& image);
void extract_tree(const Path& image);

}  // namespace cloche::images
