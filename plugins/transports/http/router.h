// Authenticates a request to the API, and gives it to its route.
#pragma once

#include "plugins/transports/http/request.h"

namespace cloche::http_api {

Task<> dispatch(http::Exchange& exchange, const Site& site);

}  // namespace cloche::http_api
