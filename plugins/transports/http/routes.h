// The routes of the HTTP API. Each only translates, to and from sandboxes/1.
#pragma once

#include "plugins/transports/http/request.h"

namespace cloche::http_api {

// Authenticates a request and gives it to its route.
Task<> dispatch(http::Exchange& exchange);

// exec_stream.cc
Task<> stream_exec(Request& request);

// files.cc
Task<> download_file(Request& request);
Task<> upload_file(Request& request);

}  // namespace cloche::http_api
