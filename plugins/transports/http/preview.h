// Previews: a reverse proxy to one port of a sandbox, for whoever knows its host name.
//
// The first label of that name is a signed ticket. So each preview is an origin of its own, apart
// from the API and from all others; paths reach the app untouched; and no cookie or header is
// needed.
#pragma once

#include <optional>
#include <string>

#include "plugins/transports/http/request.h"

namespace cloche::http_api {

// What in the Host header has the shape of a ticket.
std::optional<std::string> ticket_in(const http::Head& head);

// It answers failures too, in plain text, since a person is looking.
Task<> serve_preview(http::Exchange& exchange, const Site& site);

}  // namespace cloche::http_api
