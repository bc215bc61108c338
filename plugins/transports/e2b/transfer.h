// The route /files, for the content of files. It passes through a socket pair, a chunk at a time.
#pragma once

#include "plugins/transports/e2b/request.h"

namespace cloche::e2b {

Task<> download_file(Visit& visit);

// The body is one file, or a form with any number. Each is written whole or not at all.
Task<> upload_files(Visit& visit);

}  // namespace cloche::e2b
